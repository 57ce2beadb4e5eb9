#include <stdio.h>
#include <sys/wait.h>

#include "tools/live/child.h"
#include "tools/live/qemu.h"
#include "tools/status.h"

#define POWER_OFF_SECONDS 2
#define MOST_VIOLATION_BYTES (256 * KIB)

/* Kept back until the guest's last line is whole, then added to the log. */
static GString *violations;

static bool on_complaint(struct receiver *receiver, const char *line)
{
	if (g_str_has_prefix(line, VIOLATION_PREFIX)) {
		if (violations->len < MOST_VIOLATION_BYTES)
			g_string_append_printf(violations, "\n%s\n", line);
		return false;
	}
	if (!receiver->quiet && !(receiver->stop && strstr(line, "terminating on signal")))
		fprintf(stderr, "%s\n", line);
	/* After these QEMU stays alive, with the guest paused. */
	return strstr(line, "KVM internal error") || strstr(line, "KVM: entry failed") ||
	       strstr(line, "kvm run failed");
}

struct qemu_ending qemu_run(char **command, struct receiver *receiver, bool powers_off)
{
	g_autoptr(GString) kept = violations = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	struct child qemu = {.detached = true};

	if (!child_start(&qemu, command, receiver, &error))
		die("%s. On Debian, QEMU is the package qemu-system-x86", error->message);
	receiver->on_side_line = on_complaint;

	const enum stop stop = receiver_wait(receiver);
	const bool is_ending = stop == STOP_CLOSED || (stop == STOP_LAST_RECORD && powers_off);
	const int status = child_end(&qemu, receiver, is_ending ? POWER_OFF_SECONDS : 0);

	if (stop == STOP_CLOSED && WIFSIGNALED(status) && !receiver->quiet)
		say("QEMU died: %s", g_strsignal(WTERMSIG(status)));
	receiver_add(receiver, kept->str, kept->len);
	return (struct qemu_ending){.failed = stop == STOP_CLOSED && WIFEXITED(status) &&
	                                      WEXITSTATUS(status),
	                            .kvm_error = stop == STOP_SIDE};
}
