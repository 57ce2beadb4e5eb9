/*
 * The engines' counters, bit by bit. The ruler is straight code: the further an engine counts
 * before it tags, the further into that code its sample lies.
 */
#include "kernel/known_code.h"
#include "lib/stats.h"
#include "tests/checks/ibs/scene.h"

#define TRIES 33
#define RANDOM_TRIES 255
#define OFF_THE_RULER 0xffff

struct ruler {
	const struct raw_engine *engine;
	const char *unit;
	uint64_t base;     /* a period that ends well within it */
	uint64_t longest;  /* the most that can be added to that */
	unsigned slack;    /* of a place: a dispatch group or two, or the fetches in flight */
	uint64_t per_1024; /* places for that many counts */
};

static void run_ruler(const struct raw_engine *engine)
{
	if (engine == &raw_op)
		workload_sled(1);
	else
		show_hops();
}

static uint64_t place_of_sample(const struct arming *arming)
{
	const bool op = arming->engine == &raw_op;
	const uintptr_t first = op ? (uintptr_t)workload_sled : (uintptr_t)show_hops;
	struct raw_sample sample;

	arm(arming);
	run_ruler(arming->engine);
	if (!disarm(arming->engine, &sample))
		return OFF_THE_RULER;
	const uint64_t place =
	        (sample.regs[SAMPLE_ADDRESS] - first) / (op ? SLED_INSTRUCTION_SIZE : HOP_BYTES);

	return place < (op ? SLED_INSTRUCTIONS : HOPS) ? place : OFF_THE_RULER;
}

struct places {
	uint64_t median, spread; /* the second is from the lower to the upper quartile */
};

static struct places find_places(struct arming arming, size_t tries)
{
	uint64_t places[RANDOM_TRIES];

	if (arming.engine == &raw_op)
		arming.control |= IBS_OP_COUNT_OPS;
	for (size_t i = 0; i < tries; i++)
		places[i] = place_of_sample(&arming);
	const uint64_t median = stats_median(places, tries); /* which sorts them */

	return (struct places){median, places[tries * 3 / 4] - places[tries / 4]};
}

/* Each low bit of MaxCnt moves the sample by its own weight. */
static void check_low_bits(const struct ruler *ruler)
{
	const struct places base = find_places((struct arming){ruler->engine, ruler->base}, TRIES);

	for (uint64_t more = IBS_PERIOD_STEP; more <= ruler->longest; more *= 2) {
		const uint64_t further = more * ruler->per_1024 / 1024;
		const struct places moved =
		        find_places((struct arming){ruler->engine, ruler->base + more}, TRIES);

		expect_that(moved.median,
		            within(ruler->slack + base.spread + moved.spread + further / 8,
		                   base.median + further),
		            "the %s that is tagged with %sMaxCnt at %#lx, where at %#lx it is "
		            "number %lu,",
		            ruler->unit, ruler->engine->name, ruler->base + more, ruler->base,
		            base.median);
	}
}

/* A count that starts as far below MaxCnt ends at the same place, whichever bits they have. */
static void check_high_bits(const struct ruler *ruler, uint64_t most_period)
{
	const struct places base = find_places((struct arming){ruler->engine, ruler->base}, TRIES);

	for (uint64_t start = IBS_PERIOD_STEP; start + ruler->base <= most_period; start *= 2) {
		const struct arming arming = {ruler->engine, start + ruler->base, start};
		const struct places same = find_places(arming, TRIES / 3);

		expect_that(same.median,
		            within(ruler->slack + base.spread + same.spread, base.median),
		            "the %s that is tagged with %sMaxCnt at %#lx and a count that starts "
		            "at %#lx",
		            ruler->unit, ruler->engine->name, arming.period, start);
	}
}

static const char *has_op_ruler(void)
{
	return has_ibs_op_with(IBS_CAP_COUNT_OPS) ?: has_ibs_op_with(IBS_CAP_OP_COUNT);
}

/* The low 7 bits start anew at random with each tag, so they spread over all of 0 to 127. */
static void check_random_restart(void)
{
	uint64_t eighths_seen = 0;

	for (int i = 0; i < RANDOM_TRIES; i++) {
		struct raw_sample sample;

		arm(&(struct arming){&raw_op, 0x400, .control = IBS_OP_COUNT_OPS});
		run_ruler(&raw_op);
		if (disarm(&raw_op, &sample))
			eighths_seen |= BIT(
			        FIELD_GET(IBS_OP_COUNT_RANDOM, sample.regs[SAMPLE_CONTROL]) / 16);
	}
	expect_that(__builtin_popcountll(eighths_seen), between(6, 8),
	            "the number of values that IbsOpCtl.IbsOpCurCnt[6:4] takes in %d samples",
	            RANDOM_TRIES);
}

CHECK(ibs_op_counter, .name = "ibs.op.counter", .needs = has_op_ruler,
      .about = "Each bit of MaxCnt and of the start count moves the tagged op by its own weight")
{
	const struct ruler ruler = {&raw_op,          "addition",  .base = 0x400,
	                            .longest = 0x800, .slack = 12, .per_1024 = 1024};

	mask_ibs_interrupt();
	check_low_bits(&ruler);
	check_high_bits(&ruler, ibs_caps.op_max_period);
	check_random_restart();
}

/* A random start from 0 to 15 brings the tag forward by half of that, on average. */
static void check_randomising(const struct ruler *ruler)
{
	const uint64_t step = IBS_PERIOD_STEP * ruler->per_1024 / 1024;
	const struct places plain =
	        find_places((struct arming){&raw_fetch, ruler->base}, RANDOM_TRIES);
	const struct places random = find_places(
	        (struct arming){&raw_fetch, ruler->base, .control = IBS_FETCH_RANDOMISE},
	        RANDOM_TRIES);

	/* It cannot be seen where the place wanders by more, or where a jump takes many fetches. */
	expect_if(plain.spread <= step && step >= IBS_PERIOD_STEP / 2, random.median,
	          between(plain.median - min_u64(step, plain.median), plain.median - 1),
	          "the jump that is tagged with IbsFetchCtl.IbsRandEn set, where without it is "
	          "number %lu,",
	          plain.median);
	expect_that(random.spread, at_least(step / 4),
	            "the spread, in jumps, of the middle half of the tags with "
	            "IbsFetchCtl.IbsRandEn set");
}

CHECK(ibs_fetch_counter, .name = "ibs.fetch.counter", .needs = has_ibs_fetch,
      .about =
              "Each bit of MaxCnt and of the start count, and RandEn, move the tagged fetch as due")
{
	struct ruler ruler = {&raw_fetch, "jump", .base = 0x80, .longest = 0x100, .slack = 6};

	mask_ibs_interrupt();
	/* How many fetches a jump takes is not documented: there are wrong paths, and merged ones.
	 */
	const uint64_t near = find_places((struct arming){&raw_fetch, ruler.base}, TRIES).median;
	const uint64_t far = find_places((struct arming){&raw_fetch, 3 * ruler.base}, TRIES).median;

	require_that(far, between(near + ruler.base / 4, near + 4 * ruler.base + ruler.base / 2),
	             "the jump that is tagged with IbsFetchMaxCnt at %#lx, where at %#lx it is "
	             "number %lu,",
	             3 * ruler.base, ruler.base, near);
	ruler.per_1024 = (far - near) * 1024 / (2 * ruler.base);
	check_low_bits(&ruler);
	check_randomising(&ruler);
	if (ibs_caps.quirks & IBS_ERRATUM_719)
		test_erratum("719", "the start count is ignored, and was not judged");
	else
		check_high_bits(&ruler, IBS_FETCH_MAX_PERIOD);
}
