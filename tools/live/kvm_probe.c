/*
 * Some hosts offer a KVM that emulates every instruction. The cost of reading the timer, which
 * the kernel reports, shows that whatever the load: it is a few instructions with no VM exit.
 */
#include "tools/live/kvm_probe.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "tools/files.h"
#include "tools/log/run.h"

#define PROBE_SECONDS 15
/* RDTSC itself is most of the cost, so a sound KVM comes out only a little ahead of TCG. */
#define ALLOWED_FACTOR 2

/* In ticks; 0 if the guest did not finish. */
static uint64_t timer_cost(const char *qemu, enum accelerator accelerator)
{
	g_autofree char *kernel = own_file("pmuscope.elf");
	g_auto(GStrv) command = qemu_command(&(struct guest){
	        .qemu = qemu,
	        .accelerator = accelerator,
	        .cpus = "1",
	        .firmware = FIRMWARE_DIRECT,
	        .kernel = kernel,
	        .options = "tests=nmi.self samples=1",
	});
	struct receiver receiver;

	receiver_init(&receiver);
	receiver.quiet = true;
	receiver.timeout = PROBE_SECONDS;
	qemu_run(command, &receiver, false);

	struct run *run = run_assemble(receiver_finish(&receiver));
	g_autofree char *cost = run->end ? run_machine_text(run, "timer_cost") : NULL;

	if (receiver.stop == STOP_SIGNAL)
		exit(STATUS_INCOMPLETE);
	run_free(run);
	log_free(receiver.log);
	return cost ? max_u64(g_ascii_strtoull(cost, NULL, 10), 1) : 0;
}

enum accelerator kvm_probe(const char *qemu)
{
	if (access("/dev/kvm", R_OK | W_OK) != 0) {
		say("using TCG, since KVM is not available (/dev/kvm: %s)", g_strerror(errno));
		return ACCEL_TCG;
	}

	const uint64_t kvm = timer_cost(qemu, ACCEL_KVM);

	if (!kvm) {
		say("using TCG, since a trial boot under KVM failed; --accel kvm shows how");
		return ACCEL_TCG;
	}

	const uint64_t tcg = timer_cost(qemu, ACCEL_TCG);

	if (!tcg || kvm <= ALLOWED_FACTOR * tcg)
		return ACCEL_KVM;
	say("using TCG, since KVM is slower here: reading the timer takes %" PRIu64
	    " ticks, against %" PRIu64,
	    kvm, tcg);
	return ACCEL_TCG;
}
