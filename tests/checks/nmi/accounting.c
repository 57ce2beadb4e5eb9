/* Every NMI arrives, once, and is booked under the right heading. */
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"
#include "tests/rig/nmi_target.h"

#define NMIS 200
#define FEW_NMIS 3
#define ECHO_WAIT (50 * MICROSECOND) /* for a second copy of the last NMI */
#define STRAYS 3

static uint64_t delivered_elsewhere(unsigned target)
{
	uint64_t sum = 0;

	for_each_cpu(cpu, &online_cpus)
		sum += cpu == target ? 0 : nmi_counts_of(cpu).delivered;
	return sum;
}

/* An NMI from outside fails this too, and the runner then tries again. */
static void send_and_count(struct probe *probe, unsigned cpu, struct nmi_target *target,
                           unsigned nmis)
{
	const struct nmi_counts before = nmi_counts_of(cpu);
	const uint64_t elsewhere = delivered_elsewhere(cpu);

	for (unsigned i = 1; i <= nmis; i++) {
		if (target)
			nmi_target_await(target);
		probe_send(probe);
		REQUIRE(probe_wait(probe), "NMI %u of %u to CPU %u was lost", i, nmis, cpu);
	}
	delay(ECHO_WAIT);
	if (target)
		nmi_target_stop(target);
	const struct nmi_counts after = nmi_counts_of(cpu);

	expect_that(after.delivered - before.delivered, exactly(nmis),
	            "the number of NMIs that reach CPU %u", cpu);
	expect_that(after.sample - before.sample, exactly(nmis),
	            "the number of NMIs that CPU %u books as served", cpu);
	expect_that(delivered_elsewhere(cpu) - elsewhere, exactly(0),
	            "the number of NMIs for CPU %u that reach others", cpu);
}

CHECK(nmi_none_lost, .name = "nmi.none-lost",
      .about = "Each NMI sent to this CPU, or to any other, arrives exactly once, and only there")
{
	struct probe *own = probe_attach(&nmi_line);
	unsigned nmis = NMIS;

	send_and_count(own, this_cpu_number(), NULL, NMIS);
	interrupts_off();
	send_and_count(own, this_cpu_number(), NULL, FEW_NMIS);
	interrupts_on();
	for_each_cpu(peer, test_usable_cpus()) {
		if (peer == this_cpu_number())
			continue;
		struct nmi_target *target = nmi_target_start(peer, TARGET_HLT);

		send_and_count(&target->probe, peer, target, nmis);
		nmis = FEW_NMIS;
		watchdog_feed();
	}
}

static struct nmi_counts send_unclaimed(void)
{
	const struct nmi_counts before = nmi_counts_now();

	send_nmi_to_self();
	return nmi_counts_since(before);
}

CHECK(nmi_unknown, .name = "nmi.unknown",
      .about = "An NMI that no source claims is counted as unknown")
{
	probe_attach(&nmi_line); /* a source with nothing to claim */
	for (int i = 0; i < STRAYS; i++) {
		const struct nmi_counts counts = send_unclaimed();

		test_planted_nmis(1);
		expect_that(counts.unknown, exactly(counts.delivered),
		            "the number of unclaimed NMIs that are booked as unknown");
		expect_that(counts.sample + counts.late, exactly(0),
		            "the number of unclaimed NMIs that are booked as served or late");
	}
}

CHECK(nmi_late, .name = "nmi.late",
      .about = "An allowance for a late NMI excuses one NMI, and expires")
{
	nmi_allow_late(1);
	expect_that(send_unclaimed().late, exactly(1),
	            "the number of late NMIs under an allowance for one");
	expect_that(send_unclaimed().late, exactly(0),
	            "the number of late NMIs once the allowance is used");

	nmi_allow_late(1);
	nmi_limit_late();
	delay_until(tsc_now() + 2 * LATE_WINDOW);
	expect_that(send_unclaimed().late, exactly(1),
	            "the number of late NMIs after a short stall");

	nmi_allow_late(1);
	nmi_limit_late();
	nmi_settle();
	expect_that(send_unclaimed().late, exactly(0),
	            "the number of late NMIs once the allowance has expired");
	test_planted_nmis(2);
}
