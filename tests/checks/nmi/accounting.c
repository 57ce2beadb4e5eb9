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

/* Sends one NMI more than should be excused, and that one must be unknown. */
static void expect_excused(unsigned nmis, const char *when)
{
	const struct nmi_counts before = nmi_counts_now();

	for (unsigned i = 0; i <= nmis; i++)
		send_nmi_to_self();

	const struct nmi_counts counts = nmi_counts_since(before);

	test_planted_nmis(1);
	expect_that(counts.late, exactly(nmis), "the number of NMIs that are booked as late %s",
	            when);
	expect_that(counts.unknown, exactly(1), "the number of NMIs that are booked as unknown %s",
	            when);
	nmi_forget_late();
}

/* A source that serves what it is told to, once. */
struct told_source {
	struct nmi_source source;
	unsigned events, polls;
};

NMI_CODE static unsigned serve_as_told(struct nmi_source *source,
                                       const struct iret_frame *interrupted)
{
	struct told_source *told = CONTAINER_OF(source, struct told_source, source);
	const unsigned events = told->events;

	(void)interrupted;
	told->events = 0;
	told->polls++;
	return events;
}

static struct told_source *attach_told_sources(unsigned count)
{
	struct told_source *told = test_memory(count * sizeof(*told));

	for (unsigned i = 0; i < count; i++) {
		told[i].source.poll = serve_as_told;
		nmi_attach(&nmi_line, &told[i].source);
	}
	return told;
}

static void outlast_the_window(void)
{
	delay_until(tsc_now() + LATE_WINDOW + 1);
}

CHECK(nmi_late, .name = "nmi.late",
      .about = "An allowance for late NMIs excuses just so many, and expires")
{
	struct told_source *told = attach_told_sources(2);

	nmi_allow_late(1);
	nmi_allow_late(2);
	outlast_the_window();
	expect_excused(3, "while two stops are in progress");

	nmi_allow_late(0);
	told[0].events = 2;
	told[1].events = 1;
	send_nmi_to_self();
	outlast_the_window();
	expect_excused(2, "after one NMI served three events during a stop");

	nmi_allow_late(1);
	nmi_limit_late();
	outlast_the_window();
	expect_excused(1, "after a stop and a short stall");

	nmi_allow_late(1);
	nmi_limit_late();
	outlast_the_window();
	nmi_allow_late(1);
	expect_excused(1, "under a new allowance, after an old one expired");

	nmi_allow_late(1);
	nmi_settle();
	expect_excused(0, "once the last allowance has been waited out");

	nmi_allow_late(1);
	nmi_forget_late();
	expect_excused(0, "once an allowance has been ended");
}

#define SOURCES 3

static void expect_polled(struct told_source *told, unsigned attached, const char *when)
{
	for (unsigned i = 0; i < SOURCES; i++)
		ONCE(told[i].polls) = 0;
	test_planted_nmis(1);
	send_nmi_to_self();
	for (unsigned i = 0; i < SOURCES; i++)
		expect_that(ONCE(told[i].polls), exactly(attached >> i & 1),
		            "the number of polls of source %u %s", i, when);
}

CHECK(nmi_sources, .name = "nmi.sources",
      .about = "An NMI polls each attached source once, and none that has been detached")
{
	struct told_source *told = attach_told_sources(SOURCES);

	nmi_attach(&nmi_line, &told[0].source);
	expect_polled(told, BIT(0) | BIT(1) | BIT(2), "with one attached twice");
	nmi_detach(&nmi_line, &told[1].source);
	nmi_detach(&nmi_line, &told[1].source);
	expect_polled(told, BIT(0) | BIT(2), "with the middle one detached twice");
	nmi_detach(&nmi_line, &told[0].source);
	expect_polled(told, BIT(2), "with only the last one left");
	nmi_attach(&nmi_line, &told[1].source);
	expect_polled(told, BIT(1) | BIT(2), "with the middle one attached again");
	nmi_reset();
	expect_polled(told, 0, "with all of them dropped");
}
