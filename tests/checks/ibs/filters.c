/* Both engines' filters. Each must pass what it is for, and hold back what is nearest to that. */
#include <stdio.h>

#include "tests/checks/ibs/field.h"

#define MOST_LOAD_THRESHOLD 2048
#define MOST_FETCH_THRESHOLD 1920

/* A filter restarts its engine at random, so the samples are not the same ones. */
static void expect_passed(const struct samples *all, uint64_t control, uint64_t control2,
                          const char *filter)
{
	expect_that(sample_filtered(all, control, control2)->count, at_least(all->count / 8),
	            "the number of samples of %s with %s, against %u without,", all->scene->what,
	            filter, all->count);
}

static void expect_held_back(const struct samples *all, uint64_t control, uint64_t control2,
                             const char *filter)
{
	expect_that(sample_filtered(all, control, control2)->count, at_most(all->count / 8),
	            "the number of samples of %s with %s, against %u without,", all->scene->what,
	            filter, all->count);
}

/* Some of a scene's accesses may truly qualify, so this counts those that say they do not. */
static void expect_only(const struct samples *passed, enum field field, struct expected qualifies,
                        const char *filter)
{
	unsigned others = 0;

	for (unsigned i = 0; i < passed->count; i++) {
		uint64_t value;

		others += field_value(&passed->all[i], field, &value) &&
		          !is_as_expected(value, qualifies);
	}
	expect_that(others, at_most(SCENE_SAMPLES / 4),
	            "the number of samples of %s that pass %s, but by their %s should not,",
	            passed->scene->what, filter, field_name(field));
}

static const char *has_op_l3_filter(void)
{
	return has_ibs_op_with(IBS_CAP_ZEN4);
}

CHECK(ibs_op_l3_filter, .name = "ibs.op.l3-filter", .needs = has_op_l3_filter,
      .about = "The L3-miss filter passes loads from memory, and no op that hits a cache")
{
	static const char filter[] = "IbsOpCtl.IbsOpL3MissOnly";
	const uint64_t bit = IBS_OP_L3_MISS_ONLY;

	expect_passed(sample_scene(&dram_load), bit, 0, filter);
	expect_held_back(sample_scene(&plain_add), bit, 0, filter);
	expect_held_back(sample_scene(&hot_load), bit, 0, filter);
	expect_held_back(sample_scene(&hot_store), bit, 0, filter);
	expect_only(sample_filtered(sample_scene(&l2_load), bit, 0), L2_MISS, exactly(1), filter);
	expect_only(sample_filtered(sample_scene(&l3_load), bit, 0), DATA_SRC, at_least(2), filter);
}

static const char *has_fetch_l3_filter(void)
{
	return has_ibs_fetch() ?: has_ibs_feature(IBS_CAP_ZEN4);
}

CHECK(ibs_fetch_l3_filter, .name = "ibs.fetch.l3-filter", .needs = has_fetch_l3_filter,
      .about = "The L3-miss filter passes fetches from memory, and none that hits a cache")
{
	static const char filter[] = "IbsFetchCtl.IbsL3MissOnly";
	const uint64_t bit = IBS_FETCH_L3_MISS_ONLY;

	expect_passed(sample_scene(&dram_fetch), bit, 0, filter);
	expect_held_back(sample_scene(&hot_fetch), bit, 0, filter);
	expect_only(sample_filtered(sample_scene(&l3_fetch), bit, 0), FETCH_L3_MISS, exactly(1),
	            filter);
}

static uint64_t load_threshold(uint64_t cycles)
{
	return FIELD_PUT(IBS_OP_LATENCY_THRESHOLD, cycles / IBS_LATENCY_STEP - 1);
}

static uint64_t fetch_threshold(uint64_t cycles)
{
	return FIELD_PUT(IBS_FETCH2_LATENCY_THRESHOLD, cycles / IBS_LATENCY_STEP);
}

/* At each threshold, misses pass if they are typically slower by an eighth, and none is faster. */
static void check_thresholds(const struct samples *all, enum field latency, uint64_t most,
                             const char *name)
{
	const uint64_t typical = field_median(all, latency);

	for (uint64_t cycles = IBS_LATENCY_STEP; cycles <= most; cycles += IBS_LATENCY_STEP) {
		uint64_t control = 0, control2 = 0;
		char filter[64];

		if (latency == FETCH_LAT)
			control2 = fetch_threshold(cycles);
		else
			control = IBS_OP_LATENCY_FILTER | load_threshold(cycles) |
			          (ibs_caps.quirks & IBS_ERRATUM_1606 ? IBS_OP_L3_MISS_ONLY : 0);
		snprintf(filter, sizeof(filter), "%s at %lu cycles", name, cycles);
		if (cycles + cycles / 8 < typical)
			expect_passed(all, control, control2, filter);
		else
			expect_only(sample_filtered(all, control, control2), latency,
			            at_least(cycles), filter);
	}
}

static const char *has_load_latency_filter(void)
{
	return has_ibs_op_with(IBS_CAP_LOAD_LATENCY);
}

CHECK(ibs_op_latency_filter, .name = "ibs.op.latency-filter", .needs = has_load_latency_filter,
      .about = "At each of its thresholds, the load-latency filter passes just the slower loads")
{
	static const char filter[] = "IbsOpCtl.IbsOpLdLatEn";
	const struct samples *hot = sample_scene(&hot_load);

	check_thresholds(sample_scene(&dram_load), DC_MISS_LAT, MOST_LOAD_THRESHOLD,
	                 "IbsOpCtl.IbsOpLdLatThrsh");
	expect_passed(hot, load_threshold(MOST_LOAD_THRESHOLD), 0,
	              "a threshold but no IbsOpLdLatEn");
	if (ibs_caps.quirks & IBS_ERRATUM_1606) {
		test_erratum(
		        "1606",
		        "without L3MissOnly the filter passed %u fast loads; the driver sets both",
		        sample_filtered(hot, IBS_OP_LATENCY_FILTER, 0)->count);
		return;
	}
	expect_held_back(hot, IBS_OP_LATENCY_FILTER, 0, filter);
	expect_held_back(sample_scene(&plain_add), IBS_OP_LATENCY_FILTER, 0, filter);
}

static const char *has_fetch_latency_filter(void)
{
	return has_ibs_fetch() ?: has_ibs_feature(IBS_CAP_FETCH_LATENCY);
}

CHECK(ibs_fetch_latency_filter, .name = "ibs.fetch.latency-filter",
      .needs = has_fetch_latency_filter,
      .about = "At each of its thresholds, the fetch-latency filter passes just the slower fetches")
{
	static const char filter[] = "IbsFetchCtl2.FetchLatFilter";

	check_thresholds(sample_scene(&dram_fetch), FETCH_LAT, MOST_FETCH_THRESHOLD, filter);
	expect_only(sample_filtered(sample_scene(&hot_fetch), 0, fetch_threshold(IBS_LATENCY_STEP)),
	            FETCH_LAT, at_least(IBS_LATENCY_STEP), filter);
}

static void check_halves(const struct raw_engine *engine)
{
	const bool op = engine == &raw_op;
	const uint64_t drop_low = op ? IBS_OP2_DROP_LOW_HALF : IBS_FETCH2_DROP_LOW_HALF;
	const uint64_t drop_high = op ? IBS_OP2_DROP_HIGH_HALF : IBS_FETCH2_DROP_HIGH_HALF;
	const char *low_name = op ? "IbsOpCtl2.ExclRip63Eq0" : "IbsFetchCtl2.ExclRip63Eq0";
	const char *high_name = op ? "IbsOpCtl2.ExclRip63Eq1" : "IbsFetchCtl2.ExclRip63Eq1";
	struct scene upper = op ? plain_add : hot_fetch, lower = upper;

	upper.what = "code in the upper half";
	lower.what = "code in the lower half";
	lower.in_lower_half = true;
	const struct samples *high = sample_scene(&upper), *low = sample_scene(&lower);

	expect_held_back(low, 0, drop_low, low_name);
	expect_passed(high, 0, drop_low, low_name);
	expect_held_back(high, 0, drop_high, high_name);
	expect_passed(low, 0, drop_high, high_name);
}

static const char *has_address_filter(void)
{
	return has_ibs() ?: has_ibs_feature(IBS_CAP_ADDRESS_FILTER);
}

CHECK(ibs_address_filter, .name = "ibs.address-filter", .needs = has_address_filter,
      .about = "Each engine can drop either half of the address space, and keeps the other")
{
	on_each_engine(check_halves);
}

static const char *has_streaming_filter(void)
{
	return has_ibs_op_with(IBS_CAP_STREAMING_STORE);
}

CHECK(ibs_op_streaming_filter, .name = "ibs.op.streaming-filter", .needs = has_streaming_filter,
      .about = "The streaming-store filter passes MOVNTI, and no ordinary store, load or addition")
{
	static const char filter[] = "IbsOpCtl2.StrmStFilter";
	const uint64_t bit = IBS_OP2_STREAMING_STORES_ONLY;

	expect_passed(sample_scene(&streaming_store), 0, bit, filter);
	expect_held_back(sample_scene(&hot_store), 0, bit, filter);
	expect_held_back(sample_scene(&hot_load), 0, bit, filter);
	expect_held_back(sample_scene(&plain_add), 0, bit, filter);
}
