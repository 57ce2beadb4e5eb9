/* PEBS records and data sources, against worked values. */
#include "lib/random.h"
#include "pmu/pebs/pure/data_source.h"
#include "pmu/pebs/pure/record.h"
#include "tests/unit/expect.h"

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

/* perf's level, level number and snoop result. */
#define SOURCE(level, number, snoop) \
	((uint64_t)(level) << 5 | (uint64_t)(number) << 33 | (snoop) << 19)
#define REMOTE BIT(37)
#define FWD BIT(38)
#define L3(snoop) SOURCE(0x42, 3, snoop)
#define RAM(snoop) SOURCE(0x82, 0xd, snoop)
#define FAR(number, snoop) (SOURCE(2, number, snoop) | REMOTE)
#define UNLISTED SOURCE(0, 0xf, 1)
#define WHERE (MASK(23, 5) | MASK(38, 33))

enum {
	NONE = 2,
	HIT = 4,
	MISS = 8,
	HITM = 0x10
};

static const uint64_t sandy_bridge[16] = {SOURCE(4, 3, 1),
                                          SOURCE(0x0a, 1, NONE),
                                          SOURCE(0x12, 0xc, NONE),
                                          SOURCE(0x22, 2, NONE),
                                          L3(NONE),
                                          L3(MISS),
                                          L3(HIT),
                                          L3(HITM),
                                          SOURCE(0x402, 3, HIT) | REMOTE,
                                          SOURCE(0x402, 3, HITM) | REMOTE,
                                          RAM(HIT),
                                          SOURCE(0x102, 3, HIT) | REMOTE,
                                          RAM(0xa),
                                          SOURCE(0x102, 0xd, 0xa) | REMOTE,
                                          SOURCE(0x1002, 0xf, NONE),
                                          SOURCE(0x2002, 0xf, NONE)};

#define SKYLAKE(fourth_level)                                                                     \
	{                                                                                         \
		[8] = SOURCE(2, fourth_level, HIT),                                               \
		FAR(fourth_level, HIT), [0xb] = FAR(0xd, NONE), FAR(0xb, 0) | FWD, FAR(0xb, HITM) \
	}

Test(data_source, each_code_of_each_core)
{
	/* Each gives the codes that differ from Sandy Bridge's. */
	static const struct {
		unsigned model;
		uint32_t core_type;
		uint64_t sources[16];
	} cores[] = {
	        {0x1a, 0, {[5] = L3(HIT), L3(HITM)}},
	        {0x2c, 0, {[5] = L3(HIT), L3(HITM)}},
	        {0x2a, 0, {0}},
	        {0x3d, 0, {0}},
	        {0x5e, 0, SKYLAKE(4)},
	        {0x7e, 0, SKYLAKE(4)},
	        {0x97, CORE_TYPE_GOLDEN_COVE, SKYLAKE(4)},
	        {0x55, 0, SKYLAKE(0xe)},
	        {0x6a, 0, SKYLAKE(0xe)},
	        {0x8f, 0, SKYLAKE(0xe)},
	        {0x97, CORE_TYPE_GRACEMONT, {[5] = L3(HIT), L3(HITM), [8] = L3(0) | FWD}},
	        {0xaa,
	         CORE_TYPE_CRESTMONT,
	         {[7] = L3(0) | FWD,
	          L3(HITM),
	          [0xa] = RAM(NONE),
	          FAR(0xd, NONE),
	          FAR(0xd, 0) | FWD,
	          FAR(0xd, HITM)}},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		for (unsigned code = 0; code < 16; code++)
			expect_eq(load_on(cores[i].model, cores[i].core_type, 0xff0 | code, 0)
			                          .data_src &
			                  WHERE,
			          cores[i].sources[code] ?: sandy_bridge[code],
			          "model %#x, code %#x", cores[i].model, code);
}

Test(data_source, each_code_of_lion_cove)
{
	const uint64_t sources[256] = {sandy_bridge[0],
	                               sandy_bridge[1],
	                               sandy_bridge[1],
	                               sandy_bridge[2],
	                               [5] = sandy_bridge[3],
	                               SOURCE(2, 5, NONE),
	                               [8] = L3(NONE),
	                               [0xc] = L3(0) | FWD,
	                               L3(HITM),
	                               [0xf] = SOURCE(0x44, 3, HITM),
	                               SOURCE(2, 6, NONE),
	                               RAM(NONE)};

	for (unsigned code = 0; code < 256; code++)
		expect_eq(load_on(0xbd, CORE_TYPE_LION_COVE, 0xf00 | code, 0).data_src & WHERE,
		          sources[code] ?: UNLISTED, "code %#x", code);
}

/* perf's TLB, lock and blocked fields. */
#define FLAGS(tlb, lock, blocked) ((uint64_t)(tlb) << 26 | (lock) << 24 | (uint64_t)(blocked) << 40)
#define ALL_FLAGS FLAGS(0x7f, 3, 7)

Test(data_source, each_flag_is_in_its_own_bit)
{
	static const struct {
		unsigned model;
		uint32_t core_type;
		unsigned stlb_miss, locked, by_data, by_address;
	} cores[] = {
	        {0x2c, 0, 4, 5},
	        {0x2a, 0, 4, 5},
	        {0x7e, 0, 4, 5},
	        {0x8f, 0, 4, 5, 6, 7},
	        {0x97, CORE_TYPE_GRACEMONT, 5, 4, 6},
	        {0xaa, CORE_TYPE_CRESTMONT, 6, 5, 7},
	        {0xbd, CORE_TYPE_LION_COVE, 10, 11, 12, 13},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		for (unsigned bit = 4; bit < 16; bit++) {
			const unsigned blocked =
			        2 * (bit == cores[i].by_data) + 4 * (bit == cores[i].by_address);

			expect_eq(
			        load_on(cores[i].model, cores[i].core_type, BIT(bit), 0).data_src &
			                ALL_FLAGS,
			        FLAGS(bit == cores[i].stlb_miss ? 0x14 : 0x1a,
			              bit == cores[i].locked ? 2 : 0, blocked ?: 1),
			        "model %#x, bit %u", cores[i].model, bit);
		}
	expect_eq(load_on(0x1a, 0, 0xfff, 0).data_src & ALL_FLAGS, FLAGS(1, 1, 0));
}

Test(data_source, latencies)
{
	const uint64_t field = 0x0001800180038002;

	expect_eq(load_on(0x5e, 0, 1, field).latency, 0x80038002);
	expect_eq(load_on(0x5e, 0, 1, field).instruction_latency, 0);
	expect_eq(load_on(0x8f, 0, 1, field).latency, 0x8001);
	expect_eq(load_on(0x8f, 0, 1, field).instruction_latency, 0x8002);
}

Test(data_source, stores_and_bare_addresses)
{
	static const struct {
		enum pebs_memory memory;
		uint64_t source, data_src;
	} cases[] = {
	        {MEMORY_STORE_L1, 0x31, 4 | SOURCE(0x0a, 1, 1) | FLAGS(1, 1, 0)},
	        {MEMORY_STORE_L1, 0x3e, 4 | SOURCE(0x0c, 1, 1) | FLAGS(1, 1, 0)},
	        {MEMORY_STORE_PRECISE, 0x11, 4 | SOURCE(0x0a, 1, 1) | FLAGS(0x14, 0, 0)},
	        {MEMORY_STORE_PRECISE, 0x20, 4 | SOURCE(0x0c, 1, 1) | FLAGS(0x12, 2, 0)},
	        {MEMORY_STORE_LATENCY, 0x04, 4 | L3(NONE) | FLAGS(0x1a, 0, 1)},
	        {MEMORY_STORE_ADDRESS, 0x31, 4 | SOURCE(1, 0xf, 1) | FLAGS(1, 1, 0)},
	        {MEMORY_LOAD_ADDRESS, 0x31, 2 | SOURCE(1, 0xf, 1) | FLAGS(1, 1, 0)},
	};
	const struct cpu_model cpu = intel(0x8f);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pebs_access access = pebs_access_decode(
		        pebs_model_of(&cpu, 0), cases[i].memory, cases[i].source, 9);

		expect_eq(access.data_src, cases[i].data_src, "case %zu", i);
		expect_eq(access.has_latency, cases[i].memory == MEMORY_STORE_LATENCY, "case %zu",
		          i);
	}
}

Test(data_source, names)
{
	static const char *const names[16] = {
	        "past L3", "L1",         "fill buffer",  "L2",           "L3",  "L3",
	        "L3",      "L3",         "remote cache", "remote cache", "RAM", "remote RAM",
	        "RAM",     "remote RAM", "I/O",          "uncached"};

	for (unsigned code = 0; code < 16; code++)
		expect_text(pebs_source_name(sandy_bridge[code]), names[code]);
	expect_text(pebs_source_name(SOURCE(0x0c, 1, 1)), "past L1");
	expect_text(pebs_source_name(FAR(0xd, NONE)), "remote RAM");
	expect_text(pebs_source_name(FAR(0xe, HIT)), "persistent memory");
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
