#include "pmu/pebs/pure/data_source.h"

#define LEVEL(level, number) \
	(FIELD_PUT(DATA_SRC_LEVEL, level) | FIELD_PUT(DATA_SRC_LEVEL_NUMBER, number))
#define HIT(level, number) LEVEL(MEM_LEVEL_HIT | (level), number)
#define SNOOP(result) FIELD_PUT(DATA_SRC_SNOOP, result)

#define NO_SNOOP SNOOP(MEM_SNOOP_NONE)
#define CLEAN SNOOP(MEM_SNOOP_HIT)
#define MISSED SNOOP(MEM_SNOOP_MISS)
#define MODIFIED SNOOP(MEM_SNOOP_HIT_MODIFIED)
#define FORWARDED DATA_SRC_SNOOP_FORWARD
#define REMOTE DATA_SRC_REMOTE

#define L1 HIT(MEM_LEVEL_L1, MEM_NUMBER_L1)
#define FILL_BUFFER HIT(MEM_LEVEL_FILL_BUFFER, MEM_NUMBER_FILL_BUFFER)
#define L2 HIT(MEM_LEVEL_L2, MEM_NUMBER_L2)
#define L3 HIT(MEM_LEVEL_L3, MEM_NUMBER_L3)
#define RAM HIT(MEM_LEVEL_LOCAL_RAM, MEM_NUMBER_RAM)
#define REMOTE_RAM (HIT(0, MEM_NUMBER_RAM) | REMOTE)
#define REMOTE_CACHE (HIT(0, MEM_NUMBER_ANY_CACHE) | REMOTE)
#define PAST_L3 (LEVEL(MEM_LEVEL_MISS, MEM_NUMBER_L3) | SNOOP(MEM_UNKNOWN))
#define NOT_KNOWN (LEVEL(0, MEM_NUMBER_UNKNOWN) | SNOOP(MEM_UNKNOWN))

#define BLOCKED_NOT_KNOWN 1
#define BLOCKED_BY_DATA 2
#define BLOCKED_BY_ADDRESS 4
#define CODES 0x12

static const uint64_t sandy_bridge[CODES] = {
        [0x0] = PAST_L3,
        [0x1] = L1 | NO_SNOOP,
        [0x2] = FILL_BUFFER | NO_SNOOP,
        [0x3] = L2 | NO_SNOOP,
        [0x4] = L3 | NO_SNOOP,
        [0x5] = L3 | MISSED,
        [0x6] = L3 | CLEAN,
        [0x7] = L3 | MODIFIED,
        [0x8] = HIT(MEM_LEVEL_NEAR_CACHE, MEM_NUMBER_L3) | REMOTE | CLEAN,
        [0x9] = HIT(MEM_LEVEL_NEAR_CACHE, MEM_NUMBER_L3) | REMOTE | MODIFIED,
        [0xa] = RAM | CLEAN,
        [0xb] = HIT(MEM_LEVEL_REMOTE_RAM, MEM_NUMBER_L3) | REMOTE | CLEAN,
        [0xc] = RAM | NO_SNOOP | MISSED,
        [0xd] = HIT(MEM_LEVEL_REMOTE_RAM, MEM_NUMBER_RAM) | REMOTE | NO_SNOOP | MISSED,
        [0xe] = HIT(MEM_LEVEL_IO, MEM_NUMBER_UNKNOWN) | NO_SNOOP,
        [0xf] = HIT(MEM_LEVEL_UNCACHED, MEM_NUMBER_UNKNOWN) | NO_SNOOP,
};

/* These give only the codes that differ from Sandy Bridge's. */
static const uint64_t nehalem[CODES] = {[0x5] = L3 | CLEAN, [0x6] = L3 | MODIFIED};

static const uint64_t skylake[CODES] = {
        [0x8] = HIT(0, MEM_NUMBER_L4) | CLEAN, [0x9] = HIT(0, MEM_NUMBER_L4) | REMOTE | CLEAN,
        [0xb] = REMOTE_RAM | NO_SNOOP,         [0xc] = REMOTE_CACHE | FORWARDED,
        [0xd] = REMOTE_CACHE | MODIFIED,
};

static const uint64_t gracemont[CODES] = {
        [0x5] = L3 | CLEAN, [0x6] = L3 | MODIFIED, [0x8] = L3 | FORWARDED};

static const uint64_t crestmont[CODES] = {
        [0x7] = L3 | FORWARDED,         [0x8] = L3 | MODIFIED,
        [0xa] = RAM | NO_SNOOP,         [0xb] = REMOTE_RAM | NO_SNOOP,
        [0xc] = REMOTE_RAM | FORWARDED, [0xd] = REMOTE_RAM | MODIFIED,
};

/* This one stands alone. */
static const uint64_t lion_cove[CODES] = {
        [0x00] = PAST_L3,
        [0x01] = L1 | NO_SNOOP,
        [0x02] = L1 | NO_SNOOP,
        [0x03] = FILL_BUFFER | NO_SNOOP,
        [0x05] = L2 | NO_SNOOP,
        [0x06] = HIT(0, MEM_NUMBER_L2_MISS_BUFFER) | NO_SNOOP,
        [0x08] = L3 | NO_SNOOP,
        [0x0c] = L3 | FORWARDED,
        [0x0d] = L3 | MODIFIED,
        [0x0f] = LEVEL(MEM_LEVEL_L3 | MEM_LEVEL_MISS, MEM_NUMBER_L3) | MODIFIED,
        [0x10] = HIT(0, MEM_NUMBER_MEMORY_SIDE_CACHE) | NO_SNOOP,
        [0x11] = RAM | NO_SNOOP,
};

/* A flag that the encoding lacks is 0. */
static const struct encoding {
	const uint64_t *levels, *otherwise;
	uint64_t code, stlb_miss, locked, blocked_by_data, blocked_by_address;
} encodings[] = {
        [SOURCES_NEHALEM] = {.levels = nehalem, .otherwise = sandy_bridge, .code = 0xf},
        [SOURCES_WESTMERE] = {.levels = nehalem,
                              .otherwise = sandy_bridge,
                              .code = 0xf,
                              .stlb_miss = BIT(4),
                              .locked = BIT(5)},
        [SOURCES_SANDY_BRIDGE] = {.levels = sandy_bridge,
                                  .code = 0xf,
                                  .stlb_miss = BIT(4),
                                  .locked = BIT(5)},
        [SOURCES_SKYLAKE] = {.levels = skylake,
                             .otherwise = sandy_bridge,
                             .code = 0xf,
                             .stlb_miss = BIT(4),
                             .locked = BIT(5),
                             .blocked_by_data = BIT(6),
                             .blocked_by_address = BIT(7)},
        [SOURCES_GRACEMONT] = {.levels = gracemont,
                               .otherwise = sandy_bridge,
                               .code = 0xf,
                               .stlb_miss = BIT(5),
                               .locked = BIT(4),
                               .blocked_by_data = BIT(6)},
        [SOURCES_CRESTMONT] = {.levels = crestmont,
                               .otherwise = sandy_bridge,
                               .code = 0xf,
                               .stlb_miss = BIT(6),
                               .locked = BIT(5),
                               .blocked_by_data = BIT(7)},
        [SOURCES_LION_COVE] = {.levels = lion_cove,
                               .code = 0xff,
                               .stlb_miss = BIT(10),
                               .locked = BIT(11),
                               .blocked_by_data = BIT(12),
                               .blocked_by_address = BIT(13)},
};

static uint64_t level_of(const struct pebs_model *model, const struct encoding *encoding,
                         uint64_t source)
{
	const uint64_t code = source & encoding->code;
	uint64_t level = code < CODES ? encoding->levels[code] : 0;

	if (!level && encoding->otherwise)
		level = encoding->otherwise[code];
	if (model->has_persistent_memory &&
	    FIELD_GET(DATA_SRC_LEVEL_NUMBER, level) == MEM_NUMBER_L4)
		level = (level & ~DATA_SRC_LEVEL_NUMBER) | LEVEL(0, MEM_NUMBER_PERSISTENT);
	return level ?: NOT_KNOWN;
}

static uint64_t flags_of(const struct pebs_model *model, const struct encoding *encoding,
                         uint64_t source)
{
	uint64_t blocked = 0;

	if (!encoding->stlb_miss)
		return FIELD_PUT(DATA_SRC_TLB, MEM_UNKNOWN) | FIELD_PUT(DATA_SRC_LOCK, MEM_UNKNOWN);
	if (model->has_two_latencies)
		blocked = (source & encoding->blocked_by_data ? BLOCKED_BY_DATA : 0) |
		          (source & encoding->blocked_by_address ? BLOCKED_BY_ADDRESS : 0);
	return FIELD_PUT(DATA_SRC_TLB, source & encoding->stlb_miss
	                                       ? MEM_TLB_MISS | MEM_TLB_L2
	                                       : MEM_TLB_HIT | MEM_TLB_L1 | MEM_TLB_L2) |
	       FIELD_PUT(DATA_SRC_LOCK, source & encoding->locked ? MEM_LOCKED : 0) |
	       FIELD_PUT(DATA_SRC_BLOCKED, blocked ?: BLOCKED_NOT_KNOWN);
}

static uint64_t store_status(enum pebs_memory memory, uint64_t source)
{
	const uint64_t level =
	        LEVEL(MEM_LEVEL_L1 | (source & BIT(0) ? MEM_LEVEL_HIT : MEM_LEVEL_MISS),
	              MEM_NUMBER_L1) |
	        SNOOP(MEM_UNKNOWN);

	if (memory == MEMORY_STORE_L1)
		return level | FIELD_PUT(DATA_SRC_TLB, MEM_UNKNOWN) |
		       FIELD_PUT(DATA_SRC_LOCK, MEM_UNKNOWN);
	return level |
	       FIELD_PUT(DATA_SRC_TLB,
	                 MEM_TLB_L2 | (source & BIT(4) ? MEM_TLB_MISS : MEM_TLB_HIT)) |
	       FIELD_PUT(DATA_SRC_LOCK, source & BIT(5) ? MEM_LOCKED : 0);
}

struct pebs_access pebs_access_decode(const struct pebs_model *model, enum pebs_memory memory,
                                      uint64_t source, uint64_t latency)
{
	const bool is_load = memory == MEMORY_LOAD_ADDRESS || memory == MEMORY_LOAD_LATENCY;
	const struct encoding *encoding = &encodings[model->sources];
	struct pebs_access access = {
	        .data_src = is_load ? MEM_OP_LOAD : MEM_OP_STORE,
	        .has_latency = memory == MEMORY_LOAD_LATENCY || memory == MEMORY_STORE_LATENCY,
	};

	if (access.has_latency) {
		access.latency =
		        model->has_two_latencies ? bits(latency, 47, 32) : bits(latency, 31, 0);
		access.instruction_latency = model->has_two_latencies ? bits(latency, 15, 0) : 0;
	}
	if (access.has_latency && encoding->levels)
		access.data_src |=
		        level_of(model, encoding, source) | flags_of(model, encoding, source);
	else if (memory == MEMORY_STORE_L1 || memory == MEMORY_STORE_PRECISE)
		access.data_src |= store_status(memory, source);
	else
		access.data_src |= NOT_KNOWN | LEVEL(MEM_UNKNOWN, 0) |
		                   flags_of(model, &encodings[SOURCES_NONE], 0);
	return access;
}

const char *pebs_source_name(uint64_t data_src)
{
	static const char *const names[] = {
	        [MEM_NUMBER_L1] = "L1",
	        [MEM_NUMBER_L2] = "L2",
	        [MEM_NUMBER_L3] = "L3",
	        [MEM_NUMBER_L4] = "L4",
	        [MEM_NUMBER_L2_MISS_BUFFER] = "L2 miss buffer",
	        [MEM_NUMBER_MEMORY_SIDE_CACHE] = "memory-side cache",
	        [MEM_NUMBER_FILL_BUFFER] = "fill buffer",
	        [MEM_NUMBER_RAM] = "RAM",
	        [MEM_NUMBER_PERSISTENT] = "persistent memory",
	        [MEM_NUMBER_UNKNOWN] = "unknown",
	};
	const uint64_t level = FIELD_GET(DATA_SRC_LEVEL, data_src);
	const uint64_t number = FIELD_GET(DATA_SRC_LEVEL_NUMBER, data_src);

	if (level & MEM_LEVEL_MISS)
		return number == MEM_NUMBER_L1 ? "past L1" : "past L3";
	if (level & (MEM_LEVEL_IO | MEM_LEVEL_UNCACHED))
		return level & MEM_LEVEL_IO ? "I/O" : "uncached";
	if ((data_src & REMOTE) && number != MEM_NUMBER_PERSISTENT)
		return number == MEM_NUMBER_RAM || (level & MEM_LEVEL_REMOTE_RAM) ? "remote RAM"
		                                                                  : "remote cache";
	return names[number] ?: "unknown";
}
