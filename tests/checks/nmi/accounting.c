/* Every NMI arrives, once, and is booked under the right heading. */
#include "kernel/test.h"
#include "tests/rig/nmi_target.h"

#define NMIS 200
#define STRAYS 3

static void send_and_count(struct probe *probe, unsigned cpu, struct nmi_target *target)
{
	const struct nmi_counts before = nmi_counts_of(cpu);

	for (int i = 1; i <= NMIS; i++) {
		if (target)
			nmi_target_await(target);
		probe_send(probe);
		REQUIRE(probe_wait(probe), "NMI %d of %d to CPU %u was lost", i, NMIS, cpu);
	}
	if (target)
		nmi_target_stop(target);
	const struct nmi_counts after = nmi_counts_of(cpu);
	const uint64_t unknown = after.unknown - before.unknown;

	EXPECT_EQ(after.sample - before.sample, NMIS);
	EXPECT_EQ(after.delivered - before.delivered, NMIS + unknown);
	/* One or two can come from outside; a machine that doubles NMIs gives many. */
	EXPECT_RANGE(unknown, 0, NMIS / 10);
}

CHECK(nmi_none_lost, .name = "nmi.none-lost",
      .about = "Each NMI sent to this CPU, or to another, arrives exactly once")
{
	send_and_count(probe_attach(&nmi_line), this_cpu_number(), NULL);
	for_each_cpu(peer, test_usable_cpus()) {
		if (peer == this_cpu_number())
			continue;
		struct nmi_target *target = nmi_target_start(peer, TARGET_HLT);

		send_and_count(&target->probe, peer, target);
		break;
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
		EXPECT_EQ(counts.unknown, counts.delivered);
		EXPECT_EQ(counts.sample + counts.late, 0);
	}
}

CHECK(nmi_late, .name = "nmi.late",
      .about = "An allowance for a late NMI excuses one NMI, and expires")
{
	nmi_allow_late(1);
	EXPECT_EQ(send_unclaimed().late, 1);
	EXPECT_EQ(send_unclaimed().late, 0);

	nmi_allow_late(1);
	nmi_limit_late();
	nmi_settle();
	EXPECT_EQ(send_unclaimed().late, 0);
	test_planted_nmis(2);
}
