/* PEBS records and data sources, against worked values; and top-down's formulas. */
#include "lib/random.h"
#include "pmu/counters/pure/topdown.h"
#include "pmu/pebs/pure/data_source.h"
#include "pmu/pebs/pure/record.h"
#include "tests/unit/expect.h"

#define PERCENT (TOPDOWN_WHOLE / 100)

static struct cpu_model intel(unsigned model)
{
	return (struct cpu_model){.vendor = VENDOR_INTEL, .family = 6, .model = model};
}

static struct pebs_access load_on(unsigned model, uint32_t core_type, uint64_t source,
                                  uint64_t latency)
{
	const struct cpu_model cpu = intel(model);

	return pebs_access_decode(pebs_model_of(&cpu, core_type), MEMORY_LOAD_LATENCY, source,
	                          latency);
}

Test(data_source, is_what_perf_prints)
{
	expect_eq(load_on(0x5e, 0, 0x14, 0).data_src, 0x10650100842);
	expect_eq(load_on(0x5e, 0, 0x21, 0).data_src, 0x1026a100142);
	expect_eq(load_on(0x5e, 0, 0x02, 0).data_src, 0x11868100242);
	expect_eq(load_on(0x97, CORE_TYPE_GRACEMONT, 0x24, 0).data_src, 0x10650100842);
	expect_text(pebs_source_name(load_on(0xbd, CORE_TYPE_LION_COVE, 0x11, 0).data_src), "RAM");
	expect_text(pebs_source_name(load_on(0xbd, CORE_TYPE_LION_COVE, 0xff, 0).data_src),
	            "unknown");
	expect_text(pebs_source_name(load_on(0x3f, 0, 0x0b, 0).data_src), "remote RAM");
	expect_text(pebs_source_name(load_on(0x55, 0, 0x08, 0).data_src), "persistent memory");
}

Test(record, adaptive_with_retire_latency)
{
	static const uint64_t qwords[] = {0x0040000700000001, 0x101234, 2, 0x1000, 0x200040, 0x1a,
	                                  0xc8000000d2,       0};
	const struct pebs_record record = pebs_record_at(4, qwords, ARRAY_SIZE(qwords));
	const struct pebs_access access =
	        load_on(0xaa, CORE_TYPE_REDWOOD_COVE, record.source, record.latency);

	expect_eq(record.qwords, 8);
	expect_eq(record.groups, PEBS_GROUP_MEMORY);
	expect_eq(record.retire_latency, 7);
	expect_eq(record.ip, 0x101234);
	expect_eq(record.counters, 2);
	expect_eq(record.tsc, 0x1000);
	expect_eq(record.address, 0x200040);
	expect_eq(access.data_src, 0x11a50201042);
	expect_eq(access.latency, 200);
	expect_eq(access.instruction_latency, 210);
	expect_eq(pebs_record_at(4, qwords, 7).qwords, 0);
}

Test(record, architectural_whole_and_in_fragments)
{
	const uint64_t whole[36] = {
	        0xe000000040000120, [2] = 0x101234, [8] = 0x200040, [13] = 0x11, [18] = 77};
	const uint64_t pieces[20] = {ARCH_BASIC | ARCH_CONTINUED | 64, [2] = 0x101234, [8] = 16,
	                             [10] = ARCH_MEMORY | 80, [12] = 0x200040};
	struct pebs_record record =
	        pebs_record_at(PEBS_FORMAT_ARCHITECTURAL, whole, ARRAY_SIZE(whole));

	expect_eq(record.qwords, pebs_record_qwords(PEBS_FORMAT_ARCHITECTURAL, record.groups));
	expect_eq(record.source, 0x11);
	expect_eq(record.registers ? pebs_register(PEBS_FORMAT_ARCHITECTURAL, &record, PEBS_RAX)
	                           : 0,
	          77);
	record = pebs_record_at(PEBS_FORMAT_ARCHITECTURAL, pieces, ARRAY_SIZE(pieces));
	expect_eq(record.qwords, 20);
	expect_eq(record.ip, 0x101234);
	expect_eq(record.address, 0x200040);
	expect_eq(pebs_record_at(PEBS_FORMAT_ARCHITECTURAL, pieces, 10).qwords, 0);
}

/* The sanitizer sees any read past the end. */
Test(record, junk_is_never_read_past_its_end)
{
	static const unsigned formats[] = {0, 1, 2, 3, 4, 6, PEBS_FORMAT_ARCHITECTURAL};
	uint64_t seed = 1;

	for (unsigned round = 0; round < 20000; round++) {
		const size_t count = 1 + random_below(&seed, 80);
		const unsigned format = formats[round % ARRAY_SIZE(formats)];
		uint64_t *qwords = malloc(count * sizeof(*qwords));

		for (size_t i = 0; i < count; i++) {
			const uint64_t junk = random_next(&seed),
			               size = 8 * random_below(&seed, 40);

			qwords[i] = format == PEBS_FORMAT_ARCHITECTURAL
			                    ? (junk & ~ARCH_SIZE) | size
			                    : (junk & 0x0300000f) | size << 48;
		}
		assert_that(pebs_record_at(format, qwords, count).qwords, <=, count);
		free(qwords);
	}
}

static void give(struct topdown_counts *counts, uint64_t config, int64_t percent)
{
	for (size_t i = 0; i < counts->count; i++)
		if (counts->configs[i] == config)
			counts->events[i] = percent * PERCENT;
}

Test(topdown, skylake_by_its_formulas)
{
	const struct cpu_model cpu = intel(0x5e);
	const struct topdown_design *design = topdown_design_of(&cpu, 0);
	struct topdown_counts counts = topdown_events(design);
	static const int64_t given[][2] = {
	        {0x02c2, 25}, {0x010e, 31},   {0x010d, 1},  {0x019c, 20}, {0x400019c, 3},
	        {0x00c5, 4},  {0x10401c3, 1}, {0x00c0, 24}, {0x04c2, 4},  {0x140014a3, 5},
	        {0x40a6, 1},  {0x40004a3, 5}, {0x02a6, 2},  {0x04a6, 4}};
	static const int64_t expected[] = {25, 10, 20, 45, 5, 8, 12, 30, 20, 2, 8, 15};

	assert_eq(counts.count, ARRAY_SIZE(given));
	for (size_t i = 0; i < ARRAY_SIZE(given); i++)
		give(&counts, (uint64_t)given[i][0], given[i][1]);

	const struct topdown_shares shares = topdown_compute(design, counts);

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		expect_eq(shares.of[i], expected[i] * PERCENT, "%s", topdown_names[i]);
}

Test(topdown, golden_cove_moves_dropped_ops_to_bad_speculation)
{
	const struct cpu_model cpu = intel(0x8f);
	const struct topdown_design *design = topdown_design_of(&cpu, 0);
	struct topdown_counts counts = topdown_events(design);
	static const int64_t bytes[] = {20, 10, 20, 50, 6, 4, 12, 25};
	static const int64_t expected[] = {20, 12, 18, 50, 6, 4, 10, 25, 14, 8, 8, 25};

	for (size_t i = 0; i < TOPDOWN_BYTES; i++)
		counts.bytes[i] = bytes[i] * PERCENT;
	give(&counts, 0x10ad, 2);

	const struct topdown_shares shares = topdown_compute(design, counts);

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		expect_eq(shares.of[i], expected[i] * PERCENT, "%s", topdown_names[i]);
}
