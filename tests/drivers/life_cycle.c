/* What pmu/event.h promises of every kind of event, from its opening to its closing. */
#include "arch/x86/smp/cpu_call.h"
#include "tests/drivers/support.h"

#define TURNS 40000
#define ROUNDS 3
#define SHORT_BURST 3
#define SMALL_RING 4

/* Those that this CPU refuses are left out. */
static const struct kind {
	const char *text;
	bool by_vector, with_branches;
	uint64_t longest_arming;
} kinds[] = {
        {"branches"},
        {"instructions"},
        {"branches/period=5003/"},
        {"instructions/period=15013/"},
        {"branches/period=5003/", .longest_arming = 4001},
        {"branches/period=5003,no_pause/"},
        {"branches/period=5003/", .by_vector = true},
        {"rc4/period=5003/", .with_branches = true},
        {"branches/period=5003,batch=1/p"},
        {"instructions/period=15013,batch=1/p"},
        {"instructions/period=15013,batch=1/p", .by_vector = true},
        {"instructions/period=15013,batch=1/p", .with_branches = true},
        {"mem-loads/period=3001,batch=1/"},
        {"ibs_op/period=16000/"},
        {"ibs_op/period=16000,cnt_ctl=1/"},
        {"ibs_op/period=16000,ip_only/"},
        {"ibs_fetch/period=16000/"},
};

static struct event_attr attr_of_kind(const struct kind *kind)
{
	struct event_attr attr = attr_of(kind->text);

	attr.fixed_vector = kind->by_vector;
	attr.branches = kind->with_branches ? BIT(BRANCHES_ANY) : 0;
	attr.longest_arming = kind->longest_arming;
	return attr;
}

static void on_each_kind(void (*test)(struct event *event, const char *text),
                         struct event_attr changes)
{
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		const struct controls idle = controls_now();
		const uint64_t memory = free_memory();
		const struct nmi_counts nmis = nmi_counts_now();
		struct event_attr attr = attr_of_kind(kind);
		char text[80];

		attr.burst = changes.burst;
		attr.ring_slots = changes.ring_slots;
		snprintf(text, sizeof(text), "kind %td, %s", kind - kinds, kind->text);

		struct event *event = try_open(attr, NULL);

		if (!event)
			continue;
		test(event, text);
		event_close(event);
		nmi_settle();
		expect_controls(&idle, text);
		expect_that(free_memory(), exactly(memory), "the free memory after %s", text);
		expect_that(nmi_counts_since(nmis).unknown, exactly(0), "unknown NMIs of %s", text);
	}
}

static void expect_still(struct event *event, const char *text)
{
	const uint64_t total = event_read(event);
	const uint64_t samples = ring_count(&event->ring);

	event_poll(event);
	run_loads(TURNS);
	EXPECT_EQ(event->state, EVENT_OFF);
	expect_that(event_read(event), exactly(total), "the total of %s while it is off", text);
	expect_that(ring_count(&event->ring), exactly(samples), "the samples of %s while it is off",
	            text);
}

/* Returns what was counted. A start while it runs, or a stop while it is off, changes nothing. */
static uint64_t run_round(struct event *event, const char *text)
{
	const uint64_t before = event_read(event);

	event_start(event);
	run_loads(TURNS / 2);
	event_start(event);

	const uint64_t half = event_read(event) - before;

	event_poll(event);
	run_loads(TURNS / 2);
	EXPECT_EQ(event->state, EVENT_RUNNING);
	event_stop(event);
	event_stop(event);

	const uint64_t whole = event_read(event) - before;

	expect_that(2 * half, within(whole / 4, whole), "twice the total of %s half way", text);
	return whole;
}

static void expect_samples_in_order(struct event *event, uint64_t began, const char *text)
{
	uint64_t last = began;
	uint64_t in_loop = 0;
	const uint64_t samples = ring_count(&event->ring);

	for_each_sample(sample, &event->ring) {
		uint64_t ip;

		expect_that(sample->tsc, between(last + 1, tsc_now()), "a sample's time for %s",
		            text);
		last = sample->tsc;
		event_sample_ip(event, sample, &ip);
		in_loop +=
		        ip >= (uintptr_t)workload_text_start && ip < (uintptr_t)workload_text_end;
	}
	expect_that(in_loop, between(samples * 2 / 3, samples), "the samples of %s in the loop",
	            text);
}

static void run_rounds(struct event *event, const char *text)
{
	const uint64_t began = tsc_now();

	EXPECT_EQ(event_read(event), 0);
	expect_still(event, text);

	const uint64_t first = run_round(event, text);

	expect_that(first, at_least(TURNS / 2), "the total of %s", text);
	for (unsigned round = 1; round < ROUNDS; round++) {
		expect_still(event, text);
		expect_that(run_round(event, text), within(first / 8, first), "a later round of %s",
		            text);
	}
	if (event->sampling)
		expect_that(ring_count(&event->ring),
		            within(1, event_read(event) / event->period.length),
		            "the samples of %s", text);
	expect_samples_in_order(event, began, text);
	expect_that(event->ring.dropped + event->discarded + event->throttled + event->lower_bound,
	            exactly(0), "the losses of %s", text);
	event_reset(event);
	EXPECT_EQ(event_read(event), 0);
	expect_that(run_round(event, text), within(first / 8, first), "a round of %s after a reset",
	            text);
}

CHECK(rounds, .name = "driver.event.rounds", .needs = has_counters,
      .about = "Totals and periods carry on over stops, and nothing is left behind")
{
	on_each_kind(run_rounds, (struct event_attr){0});
}

static void close_running(struct event *event, const char *text)
{
	(void)text;
	event_start(event);
	run_loads(TURNS / 4);
}

CHECK(close_running_test, .name = "driver.event.close-running", .needs = has_counters,
      .about = "Closing an event that runs stops it first")
{
	on_each_kind(close_running, (struct event_attr){0});
}

static uint64_t interrupts_served(void)
{
	return THIS_CPU(nmi_line).served + THIS_CPU(irq_line).served;
}

static void throttle(struct event *event, const char *text)
{
	if (!event->sampling)
		return;
	event_start(event);
	for (unsigned round = 1; round <= 2; round++) {
		const uint64_t before = interrupts_served();

		run_loads(TURNS);
		expect_that(interrupts_served() - before, exactly(SHORT_BURST),
		            "the interrupts in burst %u of %s", round, text);
		EXPECT_EQ(event->state, EVENT_THROTTLED);
		EXPECT_EQ(event->throttled, round);
		/* A core counter runs on in silence, and IBS stands still. */
		if (event->pmu->kind == PMU_CORE)
			expect_that(event_read(event),
			            at_least(round * (SHORT_BURST + 1) * event->period.length),
			            "the total of %s when throttled", text);
		event_poll(event);
		EXPECT_EQ(event->state, EVENT_RUNNING);
	}
	for (unsigned i = 0; i < 4 * SHORT_BURST; i++) {
		run_loads(TURNS / 10);
		event_poll(event);
	}
	expect_that(event->throttled, exactly(2), "the throttlings of %s, if polled often", text);
}

CHECK(throttling, .name = "driver.event.throttling", .needs = has_counters,
      .about = "An event stops at the end of its burst, and a poll begins another")
{
	on_each_kind(throttle, (struct event_attr){.burst = SHORT_BURST});
}

static void overfill(struct event *event, const char *text)
{
	const uint64_t began = tsc_now();
	const uint64_t total = count_call(event, run_loads, TURNS);

	if (!event->sampling) {
		EXPECT(!event->ring.slots, "%s only counts, and has a ring", text);
		return;
	}
	expect_that(ring_count(&event->ring), exactly(SMALL_RING), "the samples of %s", text);
	expect_that(SMALL_RING + event->ring.dropped, within(1, total / event->period.length),
	            "the samples of %s with those that were dropped", text);
	expect_samples_in_order(event, began, text);
}

CHECK(full_ring, .name = "driver.event.full-ring", .needs = has_counters,
      .about = "A full ring keeps its oldest samples, and counts those that it drops")
{
	on_each_kind(overfill, (struct event_attr){.ring_slots = SMALL_RING - 1});
}

static void work_there(void *unused)
{
	(void)unused;
	run_loads(TURNS);
}

CHECK(elsewhere, .name = "driver.event.elsewhere", .needs = has_counters, .scope = ON_BOOT_CPU,
      .about = "The calls go over to the event's CPU, and it counts nothing of this one")
{
	const unsigned cpu = other_cpu();
	const struct event_attr attr = attr_of("branches");
	struct event *event = open_or_fail(&attr, cpu, NULL);
	const struct controls idle = controls_now();

	event_start(event);
	expect_controls(&idle, "while another CPU counts");
	run_loads(10 * TURNS);
	cpu_call_or_fault(cpu, work_there, NULL);
	event_poll(event);
	EXPECT_RANGE(event_read(event), TURNS, 2 * TURNS);
	event_stop(event);
	EXPECT_RANGE(event_read(event), TURNS, 2 * TURNS);
}

/* As the runner does after a stop that faulted. IBS needs its close, which touches no register. */
static void abandon(struct event *event)
{
	static const struct pmu_ops none;
	static struct pmu without_ops;

	nmi_allow_late(1);
	nmi_reset();
	pmu_quiesce();
	nmi_settle();
	if (event->pmu->kind == PMU_CORE) {
		without_ops = *event->pmu;
		without_ops.ops = &none;
		event->pmu = &without_ops;
	}
	event->state = EVENT_OFF;
	event_close_all();
}

CHECK(quiescing, .name = "driver.event.quiescing", .needs = has_counters,
      .about = "Quiescing turns off what an event left running, and frees its place")
{
	const struct controls idle = controls_now();

	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		struct event *event = try_open(attr_of_kind(kind), NULL);

		if (!event)
			continue;
		close_running(event, NULL);
		abandon(event);
		expect_controls(&idle, kind->text);
		event = open_here(attr_of_kind(kind));
		run_round(event, kind->text);
		event_close(event);
		nmi_settle();
		expect_controls(&idle, kind->text);
	}
}
