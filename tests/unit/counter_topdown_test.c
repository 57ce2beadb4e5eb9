/* Top-down's formulas, on counts for which the shares were worked out from the vendors' own. */
#include "pmu/counters/pure/topdown.h"
#include "tests/unit/expect.h"

#define PERCENT (TOPDOWN_WHOLE / 100)
#define UNKNOWN (-1)
#define NO_LEVEL_2 UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN

/* 8 of the 10 points of bad speculation are mispredictions. */
#define INTEL_CLEARS         \
	{0x00c5, 4},         \
	{                    \
		0x10401c3, 1 \
	}
#define BYTES .bytes = {20, 10, 20, 50, 6, 4, 12, 25}
#define ATOM_LEVEL_2                                         \
	{0x7271, 12}, {0x8d71, 7}, {0x0473, 6}, {0x0373, 3}, \
	{                                                    \
		0x0174, 15                                   \
	}
#define ATOM_SHARES                                                            \
	{                                                                      \
		25, 10, 20, 45, UNKNOWN, 6, 12, 30, UNKNOWN, 3, 7, 15, UNKNOWN \
	}
#define ZEN_EVENTS                                                                          \
	{0x00c1, 25}, {0x07aa, 35}, {0x1000001a0, 20}, {0x100001ea0, 40}, {0x1000060a0, 5}, \
	        {0x1000000c2, 3}, {0x00c3, 4}, {0xa2d6, 3},                                 \
	{                                                                                   \
		0x02d6, 4                                                                   \
	}

/* Counts and shares are in percent of the slots. */
static const struct example {
	unsigned family, model;
	uint32_t core_type;
	unsigned width;
	int64_t events[TOPDOWN_MAX_EVENTS][2], shares[TOPDOWN_METRICS], bytes[TOPDOWN_BYTES];
} examples[] = {
        {6,
         0x3c,
         .width = 4,
         {{0x02c2, 25}, {0x010e, 31}, {0x100030d, 1}, {0x019c, 20}, {0x400019c, 3}, INTEL_CLEARS},
         {25, 10, 20, 45, UNKNOWN, 8, 12, UNKNOWN, UNKNOWN, 2, 8, UNKNOWN, UNKNOWN}},
        {6,
         0x5e,
         .width = 4,
         {{0x02c2, 25},
          {0x010e, 31},
          {0x010d, 1},
          {0x019c, 20},
          {0x400019c, 3},
          INTEL_CLEARS,
          {0x00c0, 24},
          {0x04c2, 4},
          {0x140014a3, 5},
          {0x40a6, 1},
          {0x40004a3, 5},
          {0x02a6, 2},
          {0x04a6, 4}},
         {25, 10, 20, 45, 5, 8, 12, 30, 20, 2, 8, 15, UNKNOWN}},
        {6,
         0x7e,
         .width = 0,
         {{0x100d, 5},
          {0x104010d, 1},
          {0x500019c, 3},
          INTEL_CLEARS,
          {0x140014a3, 5},
          {0x20040a6, 1},
          {0x40004a3, 6},
          {0x02a6, 2},
          {0x04a6, 5}},
         {20, 10, 15, 55, UNKNOWN, 8, 10, 33, UNKNOWN, 2, 5, 22, UNKNOWN},
         BYTES},
        {6,
         0x8f,
         .width = 0,
         {{0x10ad, 2}},
         {20, 12, 18, 50, 6, 4, 10, 25, 14, 8, 8, 25, UNKNOWN},
         BYTES},
        {6,
         0xbd,
         CORE_TYPE_LION_COVE,
         0,
         {{0}},
         {20, 10, 20, 50, 6, 4, 12, 25, 14, 6, 8, 25, UNKNOWN},
         BYTES},
        {6,
         0x5c,
         .width = 3,
         {{0x00c2, 25}, {0x009c, 20}, {0x000e, 31}, {0x02ca, 4}},
         {25, 10, 20, 45, NO_LEVEL_2, UNKNOWN}},
        {6,
         0x96,
         0x20000000,
         4,
         {{0x00c2, 25}, {0x0673, 9}, {0x0071, 20}, {0x0074, 45}},
         {25, 9, 20, 45, NO_LEVEL_2, UNKNOWN}},
        {6,
         0x97,
         CORE_TYPE_GRACEMONT,
         5,
         {{0x00c2, 25}, {0x0071, 20}, {0x0074, 45}, ATOM_LEVEL_2},
         ATOM_SHARES},
        {6,
         0xc5,
         CORE_TYPE_CRESTMONT,
         6,
         {{0x0072, 25}, {0x0073, 10}, {0x0071, 20}, {0x0074, 45}, ATOM_LEVEL_2},
         ATOM_SHARES},
        {6,
         0xaf,
         0,
         6,
         {{0x0072, 25}, {0x0073, 10}, {0x0071, 20}, {0x0074, 45}, ATOM_LEVEL_2},
         ATOM_SHARES},
        {6,
         0xc5,
         CORE_TYPE_SKYMONT,
         8,
         {{0x02c2, 25}, {0x0073, 10}, {0x019c, 20}, {0x02a4, 45}, ATOM_LEVEL_2},
         ATOM_SHARES},
        {0x19,
         0x11,
         .width = 6,
         {ZEN_EVENTS, {0x1060001a0, 2}, {0x0096, 1}},
         {25, 10, 20, 40, 3, 8, 12, 30, 22, 2, 8, 10, 5}},
        {0x1a,
         0x02,
         .width = 8,
         {ZEN_EVENTS, {0x1080001a0, 2}, {0x019f, 1}},
         {25, 10, 20, 40, 3, 8, 16, 30, 22, 2, 4, 10, 5}},

        /* Counts from several passes need not agree. A share stays from 0 to its parent's. */
        {6,
         0x3c,
         .width = 4,
         {{0x02c2, 125},
          {0x010e, 31},
          {0x100030d, 1},
          {0x019c, 20},
          {0x400019c, 9},
          {0x00c5, 0},
          {0x10401c3, 0}},
         {100, 0, 20, 0, UNKNOWN, 0, 20, UNKNOWN, UNKNOWN, 0, 0, UNKNOWN, UNKNOWN}},
        {6,
         0x97,
         CORE_TYPE_GRACEMONT,
         5,
         {{0x00c2, 90}, {0x0071, 4}, {0x0074, 4}, ATOM_LEVEL_2},
         {90, 2, 4, 4, UNKNOWN, 2, 4, 0, UNKNOWN, 2, 4, 4, UNKNOWN}},
};

static const struct topdown_design *design_of(unsigned family, unsigned model, uint32_t core_type)
{
	const struct cpu_model cpu = {.vendor = family == 6 ? VENDOR_INTEL : VENDOR_AMD,
	                              .family = family,
	                              .model = model};

	return topdown_design_of(&cpu, core_type);
}

/* The design must ask for exactly the example's events. */
static struct topdown_counts counts_of(const struct topdown_design *design,
                                       const struct example *example)
{
	struct topdown_counts counts = topdown_events(design);
	size_t given = 0, found = 0;

	for (; example->events[given][0]; given++)
		for (size_t i = 0; i < counts.count; i++)
			if (counts.configs[i] == (uint64_t)example->events[given][0]) {
				counts.events[i] = example->events[given][1] * PERCENT;
				found++;
			}
	expect_eq(found, given, "model %#x", example->model);
	expect_eq(counts.count, given, "model %#x", example->model);
	for (size_t i = 0; i < TOPDOWN_BYTES; i++)
		counts.bytes[i] = example->bytes[i] * PERCENT;
	return counts;
}

Test(topdown, each_design_by_its_formulas)
{
	for (const struct example *each = examples; each < examples + ARRAY_SIZE(examples);
	     each++) {
		const struct topdown_design *design =
		        design_of(each->family, each->model, each->core_type);

		cr_assert(design, "model %#x has no formulas", each->model);

		const struct topdown_shares shares =
		        topdown_compute(design, counts_of(design, each));

		expect_eq(design->width, each->width, "model %#x", each->model);
		for (size_t i = 0; i < TOPDOWN_METRICS; i++)
			expect_eq(shares.known & BIT(i) ? shares.of[i] : UNKNOWN * PERCENT,
			          each->shares[i] * PERCENT, "%s of model %#x", topdown_names[i],
			          each->model);
	}
}

Test(topdown, a_core_without_formulas_borrows_none)
{
	cr_expect(!design_of(6, 0x1a, 0));
	cr_expect(!design_of(6, 0xfe, CORE_TYPE_SKYMONT));
	cr_expect(!design_of(0x19, 0x01, 0));
}
