/* Counting for top-down analysis in passes. */
#include "pmu/counters/topdown.h"

#include "tests/drivers/support.h"
#include "tests/rig/counter_registers.h"

#define TURNS 20000

static void count_and_spin(void *calls)
{
	++*(unsigned *)calls;
	workload_spin(TURNS);
}

static void run_round(struct topdown *topdown)
{
	struct error error;
	unsigned calls = 0;

	REQUIRE(topdown_round(topdown, count_and_spin, &calls, &error), "%s", error.text);
	EXPECT_EQ(topdown->passes, calls);
}

static struct topdown begin(void)
{
	struct topdown topdown;
	struct error error;

	REQUIRE(topdown_begin(&topdown, &error), "%s", error.text);
	return topdown;
}

static unsigned sum_of_parents(void)
{
	unsigned sum = 0;

	for (unsigned i = 0; i < TOPDOWN_PARENTS; i++)
		sum += (uint8_t)(rdmsr(MSR_PERF_METRICS) >> 8 * i);
	return sum;
}

CHECK(rounds_add_up, .name = "driver.counters.topdown.rounds", .needs = has_topdown,
      .about = "A second round doubles the sums, keeps the shares and leaves nothing on")
{
	const struct controls idle = controls_now();
	const uint64_t memory = free_memory();
	struct topdown topdown = begin();

	run_round(&topdown);

	const struct topdown once = topdown;
	const struct topdown_shares first = topdown_result(&topdown);

	run_round(&topdown);

	const struct topdown_shares both = topdown_result(&topdown);

	for (size_t i = 0; i < topdown.counts.count; i++) {
		EXPECT_RANGE(once.slots[i], TURNS, 40 * TURNS);
		EXPECT_NEAR(topdown.slots[i], 2 * once.slots[i], once.slots[i] / 20);
		EXPECT_NEAR(topdown.totals[i], 2 * once.totals[i], once.slots[i] / 20);
	}
	for (unsigned i = 0; i < TOPDOWN_BYTES; i++)
		EXPECT_NEAR(topdown.byte_slots[i], 2 * once.byte_slots[i], TURNS);
	EXPECT_EQ(topdown.byte_sum, topdown.design->width ? 0 : sum_of_parents());
	for_each_bit(metric, first.known)
		EXPECT_NEAR(both.of[metric], first.of[metric], TOPDOWN_WHOLE / 20);
	expect_controls(&idle, "after top-down");
	EXPECT_EQ(free_memory(), memory);
}

static bool needs_general_counters(const struct topdown *topdown)
{
	for (size_t i = 0; i < topdown->counts.count; i++) {
		const struct event_attr attr = {.type = EVENT_TYPE_RAW,
		                                .config = topdown->counts.configs[i]};
		struct event *event = try_open(attr, NULL);

		if (!event)
			return true;
		event_close(event);
	}
	return false;
}

CHECK(crowded, .name = "driver.counters.topdown.crowded", .needs = has_topdown,
      .about = "Fewer counters mean more passes and the same shares, and none a refusal")
{
	struct topdown roomy = begin();
	struct topdown tight = begin();
	struct event *last = NULL;
	struct event *last_but_one = NULL;
	struct error error = {0};
	unsigned calls = 0;

	run_round(&roomy);
	for (struct event *event; (event = try_open(attr_of("branches"), NULL));) {
		last_but_one = last;
		last = event;
	}
	if (!needs_general_counters(&tight))
		return;

	const uint64_t memory = free_memory();

	EXPECT(!topdown_round(&tight, count_and_spin, &calls, &error),
	       "a round ran with no general counter");
	expect_words(error.text, "does not fit");
	EXPECT_EQ(free_memory(), memory);
	event_close(last);
	if (!(this_counter_unit()->usable & FIXED_COUNTERS))
		event_close(last_but_one); /* for the cycles */
	run_round(&tight);
	EXPECT_RANGE(tight.passes, roomy.passes, tight.counts.count);

	const struct topdown_shares wanted = topdown_result(&roomy);
	const struct topdown_shares got = topdown_result(&tight);

	for_each_bit(metric, wanted.known)
		EXPECT_NEAR(got.of[metric], wanted.of[metric], TOPDOWN_WHOLE / 20);
}
