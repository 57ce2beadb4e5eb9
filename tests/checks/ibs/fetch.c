/*
 * The fetch engine. How many fetches a loop takes is not documented, so its own count is the
 * ruler.
 */
#include <inttypes.h>

#include "arch/x86/cpu/symbols.h"
#include "arch/x86/memory/pages.h"
#include "kernel/known_code.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

#define RULER_STEPS 50
#define PERIOD 0x8000
#define SAMPLES 8

/* Zen4 can run a loop that has no call from its loop buffer, with the fetch unit asleep. */
static void call_step(void *context)
{
	(void)context;
	workload_branches(SPIN_TURNS_PER_STEP / 4);
}

static const struct work call_work = {.step = call_step};

/* The fetches in RULER_STEPS of that loop, read from a period that does not end. */
static uint64_t count_fetches(void)
{
	struct event *event = open_here(ibs_fetch_attr(IBS_FETCH_MAX_PERIOD));

	ibs_run_work(event, call_work, 1, RULER_STEPS);
	const uint64_t fetches = event_read(event);

	event_close(event);
	REQUIRE(fetches, "the fetch count stays at 0");
	return fetches;
}

static struct ibs_run check_period(struct event_attr attr, uint64_t samples)
{
	const uint64_t ruler = count_fetches();
	const struct ibs_run run = ibs_take_samples(attr, call_work, samples);
	const uint64_t fetches_per_sample = ruler * run.steps / RULER_STEPS / run.samples;

	EXPECT_NEAR(fetches_per_sample, attr.period, attr.period * 15 / 100);
	EXPECT_RANGE(event_read(run.event), run.samples * attr.period,
	             (run.samples + 1) * attr.period);
	EXPECT_EQ(run.nmis.unknown, 0);
	event_close(run.event);
	return run;
}

CHECK(ibs_fetch_period, .name = "ibs.fetch.period", .needs = has_ibs_fetch,
      .about = "Samples come one period apart within 15%, with and without randomising")
{
	struct event_attr attr = ibs_fetch_attr(PERIOD);

	check_period(attr, SAMPLES);
	attr.config = IBS_FETCH_RANDOMISE;
	check_period(attr, SAMPLES);
}

CHECK(ibs_fetch_long_period, .name = "ibs.fetch.long-period", .needs = has_ibs_fetch,
      .about = "A period wider than the hardware counter gives one sample per period")
{
	const struct ibs_run run =
	        check_period(ibs_fetch_attr(IBS_FETCH_MAX_PERIOD + IBS_PERIOD_STEP), 1);

	/* Two pieces, and perhaps the short one that begins the next period. */
	EXPECT_RANGE(run.nmis.sample, 2, 3);
}

CHECK(ibs_fetch_address, .name = "ibs.fetch.address", .needs = has_ibs_fetch,
      .about = "Most fetches are of the running loop, and physical addresses match linear ones")
{
	const struct ibs_run run = ibs_take_samples(ibs_fetch_attr(1024), call_work, 100);
	const uint64_t spurious = run.event->discarded;
	uint64_t in_loop = 0;

	/* Fetches also run down wrong paths, so only a majority can be asked for. */
	for (struct ibs_fetch fetch; ibs_next_fetch(run.event, &fetch);) {
		const void *linear = (const void *)fetch.linear.value;

		in_loop += fetch.linear.value >= (uintptr_t)workload_branches &&
		           fetch.linear.value < (uintptr_t)workload_text_end;
		if (fetch.physical.valid && symbol_at(fetch.linear.value) &&
		    !EXPECT_EQ(align_down(fetch.physical.value, CACHE_LINE),
		               align_down(image_physical(linear), CACHE_LINE)))
			return;
	}
	EXPECT_RANGE(in_loop, run.samples / 3, run.samples);
	if (spurious)
		test_erratum("1197", "%" PRIu64 " samples at address 0 were dropped", spurious);
}
