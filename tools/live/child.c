#include "tools/live/child.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/status.h"

#define TERMINATE_SECONDS 10
#define POLL_SECONDS 0.01

struct family {
	pid_t parent;
	bool detached;
};

/* The child dies with this program even if that is killed outright. */
static void tie_to_parent(void *data)
{
	const struct family *family = data;

	if (family->detached)
		setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != family->parent)
		_exit(STATUS_INCOMPLETE);
}

static bool is_own_child(pid_t pid)
{
	siginfo_t ignored;

	return waitid(P_PID, (id_t)pid, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* The set of this program's children, apart from those in `known`, which may be NULL. */
static GHashTable *own_children(GHashTable *known)
{
	GHashTable *children = g_hash_table_new(NULL, NULL);
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

	for (const char *name; processes && (name = g_dir_read_name(processes));) {
		const pid_t pid = (pid_t)g_ascii_strtoull(name, NULL, 10);

		if (pid && is_own_child(pid) &&
		    !(known && g_hash_table_contains(known, GINT_TO_POINTER(pid))))
			g_hash_table_add(children, GINT_TO_POINTER(pid));
	}
	return children;
}

bool child_start(struct child *child, char **command, struct receiver *receiver, GError **error)
{
	const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
	                          G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES;
	struct family family = {getpid(), child->detached};

	/* A command that may ask for a password cannot have a process group, so its orphans come
	 * here. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	child->strangers = own_children(NULL);
	return g_spawn_async_with_pipes(NULL, command, NULL, flags, tie_to_parent, &family,
	                                &child->pid, &child->input, &receiver->input,
	                                &receiver->side, error);
}

/* Collects those that have exited, and signals each other one once. False if none is left. */
static bool any_left(struct child *child, int signal, GHashTable *signalled)
{
	g_autoptr(GHashTable) children = own_children(child->strangers);
	GHashTableIter each;
	void *key;
	int status;

	g_hash_table_add(children, GINT_TO_POINTER(child->pid)); /* even without /proc */
	if (child->has_exited)
		g_hash_table_remove(children, GINT_TO_POINTER(child->pid));
	g_hash_table_iter_init(&each, children);
	while (g_hash_table_iter_next(&each, &key, NULL)) {
		const pid_t pid = GPOINTER_TO_INT(key);

		if (waitpid(pid, &status, WNOHANG) == 0) {
			if (signal && g_hash_table_add(signalled, key))
				kill(pid, signal);
		} else if (pid == child->pid) {
			child->has_exited = true;
			child->status = status;
		}
	}
	return g_hash_table_size(children);
}

/* Goes on reading meanwhile. The signal may be 0. */
static bool all_end_within(struct child *child, struct receiver *receiver, int signal,
                           double seconds)
{
	const int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
	g_autoptr(GHashTable) signalled = g_hash_table_new(NULL, NULL);

	while (any_left(child, signal, signalled)) {
		if (g_get_monotonic_time() >= deadline)
			return false;
		if (receiver_drain(receiver, POLL_SECONDS))
			g_usleep((gulong)(POLL_SECONDS * G_USEC_PER_SEC));
	}
	return true;
}

/* SIGTERM comes first, so that the simulator can write its statistics. */
int child_end(struct child *child, struct receiver *receiver, double seconds)
{
	close(child->input);
	if (!all_end_within(child, receiver, 0, seconds) &&
	    !all_end_within(child, receiver, SIGTERM, TERMINATE_SECONDS))
		all_end_within(child, receiver, SIGKILL, TERMINATE_SECONDS);
	receiver_drain(receiver, 1);
	g_hash_table_unref(child->strangers);
	return child->status;
}
