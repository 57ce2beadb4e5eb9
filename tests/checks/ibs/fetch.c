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

/* The fetches in RULER_STEPS of that loop, read from a period that does not end. */
static uint64_t count_fetches(void)
{
	struct event *event = open_here(ibs_fetch_attr(IBS_FETCH_MAX_PERIOD));

	ibs_run_work(event, call_work, 1, RULER_STEPS);
	const uint64_t fetches = event_read(event);

	event_close(event);
	REQUIRE(fetches, "IbsFetchCtl.IbsFetchCnt stays at 0 while a loop runs");
	return fetches;
}

struct pace {
	uint64_t fetches, nmis; /* for each sample, and in all */
};

/* The fetches include those that go by while the interrupt is on its way. */
static struct pace measure_pace(uint64_t config, uint64_t period, uint64_t samples)
{
	const uint64_t ruler = count_fetches();
	struct event_attr attr = ibs_fetch_attr(period);

	attr.config = config;
	const struct ibs_run run = ibs_take_samples(attr, call_work, samples);

	expect_total(run.event, run.samples);
	expect_no_unknown_nmis(run.nmis);
	event_close(run.event);
	return (struct pace){ruler * run.steps / RULER_STEPS / run.samples, run.nmis.sample};
}

/* The interrupt's time drops out of the difference. */
static void check_period(uint64_t config)
{
	const uint64_t shorter = measure_pace(config, PERIOD, SAMPLES).fetches;
	const uint64_t longer = measure_pace(config, 3 * PERIOD, SAMPLES).fetches;

	expect_that((longer - min_u64(shorter, longer)) / 2, within(PERIOD * 15 / 100, PERIOD),
	            "the number of fetches that a period of %d in IbsFetchMaxCnt lasts, with "
	            "IbsRandEn %s,",
	            PERIOD, config ? "set" : "clear");
}

CHECK(ibs_fetch_period, .name = "ibs.fetch.period", .needs = has_ibs_fetch,
      .about = "Samples come one period apart within 15%, with and without randomising")
{
	check_period(0);
	check_period(IBS_FETCH_RANDOMISE);
}

CHECK(ibs_fetch_long_period, .name = "ibs.fetch.long-period", .needs = has_ibs_fetch,
      .about = "A period wider than the hardware counter gives one sample per period")
{
	const uint64_t period = IBS_FETCH_MAX_PERIOD + IBS_PERIOD_STEP;
	const struct pace pace = measure_pace(0, period, 1);

	expect_that(pace.fetches, within(period * 15 / 100, period),
	            "the number of fetches until the first sample");
	/* Two pieces, and perhaps the short one that begins the next period. */
	expect_that(pace.nmis, between(2, 3), "the number of NMIs in a period of %#" PRIx64,
	            period);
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
		    !expect_that(align_down(fetch.physical.value, CACHE_LINE),
		                 exactly_hex(align_down(image_physical(linear), CACHE_LINE)),
		                 "the line of IbsFetchPhysAd, where IbsFetchLinAd is %p,", linear))
			return;
	}
	expect_that(in_loop, between(run.samples / 3, run.samples),
	            "the number of samples whose IbsFetchLinAd is in the running loop");
	if (spurious)
		test_erratum("1197", "%" PRIu64 " samples at address 0 were dropped", spurious);
}
