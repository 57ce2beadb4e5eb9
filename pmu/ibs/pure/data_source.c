#include "pmu/ibs/pure/data_source.h"

#include "pmu/pure/data_source.h"

#define SOURCE_EARLY_FAR_CACHE 4
#define SOURCE_IO 7

struct source_meaning {
	enum ibs_level local;
	enum ibs_level remote; /* where RmtNode tells two levels apart */
};

/* By OpData2's DataSrc. 0 is "no status"; the gaps are reserved, or unknown to perf. */
static const struct source_meaning early_sources[8] = {
        [2] = {.local = IBS_LEVEL_NODE_CACHE},
        [3] = {.local = IBS_LEVEL_DRAM, .remote = IBS_LEVEL_REMOTE_DRAM},
        [SOURCE_EARLY_FAR_CACHE] = {.local = IBS_LEVEL_FAR_CACHE},
        [SOURCE_IO] = {.local = IBS_LEVEL_IO},
};

static const struct source_meaning zen4_sources[32] = {
        [1] = {.local = IBS_LEVEL_L3},
        [2] = {.local = IBS_LEVEL_NEAR_CACHE},
        [3] = {.local = IBS_LEVEL_DRAM, .remote = IBS_LEVEL_REMOTE_DRAM},
        [5] = {.local = IBS_LEVEL_FAR_CACHE},
        [6] = {.local = IBS_LEVEL_PERSISTENT, .remote = IBS_LEVEL_REMOTE_PERSISTENT},
        [SOURCE_IO] = {.local = IBS_LEVEL_IO},
        [8] = {.local = IBS_LEVEL_CXL, .remote = IBS_LEVEL_REMOTE_CXL},
};

#define HIT(level) (MEM_LEVEL_HIT | (level))

static const struct level_encoding {
	const char *name;
	uint16_t flags;
	enum mem_level_number number;
	bool remote;
	enum mem_hops hops;
} levels[IBS_LEVELS] = {
        [IBS_LEVEL_UNKNOWN] = {"unknown", .flags = MEM_UNKNOWN, .number = MEM_NUMBER_UNKNOWN},
        [IBS_LEVEL_L1] = {"l1", .flags = HIT(MEM_LEVEL_L1), .number = MEM_NUMBER_L1},
        [IBS_LEVEL_L2] = {"l2", .flags = HIT(MEM_LEVEL_L2), .number = MEM_NUMBER_L2},
        [IBS_LEVEL_JOINED_MISS] = {"joined-miss", .flags = HIT(MEM_LEVEL_FILL_BUFFER),
                                   .number = MEM_NUMBER_FILL_BUFFER},
        [IBS_LEVEL_L3] = {"l3", .flags = HIT(MEM_LEVEL_L3), .number = MEM_NUMBER_L3},
        [IBS_LEVEL_NODE_CACHE] = {"node-cache", .flags = HIT(MEM_LEVEL_L3 | MEM_LEVEL_NEAR_CACHE),
                                  .number = MEM_NUMBER_ANY_CACHE, .hops = MEM_HOPS_SAME_NODE},
        [IBS_LEVEL_NEAR_CACHE] = {"near-cache", .flags = HIT(MEM_LEVEL_NEAR_CACHE),
                                  .number = MEM_NUMBER_ANY_CACHE, .remote = true,
                                  .hops = MEM_HOPS_SAME_NODE},
        [IBS_LEVEL_FAR_CACHE] = {"far-cache", .flags = HIT(MEM_LEVEL_FAR_CACHE),
                                 .number = MEM_NUMBER_ANY_CACHE, .remote = true,
                                 .hops = MEM_HOPS_OTHER_NODE},
        [IBS_LEVEL_DRAM] = {"dram", .flags = HIT(MEM_LEVEL_LOCAL_RAM), .number = MEM_NUMBER_RAM},
        [IBS_LEVEL_REMOTE_DRAM] = {"remote-dram", .flags = HIT(MEM_LEVEL_REMOTE_RAM),
                                   .number = MEM_NUMBER_RAM, .remote = true,
                                   .hops = MEM_HOPS_OTHER_NODE},
        [IBS_LEVEL_PERSISTENT] = {"persistent", .number = MEM_NUMBER_PERSISTENT},
        [IBS_LEVEL_REMOTE_PERSISTENT] = {"remote-persistent", .number = MEM_NUMBER_PERSISTENT,
                                         .remote = true, .hops = MEM_HOPS_OTHER_NODE},
        [IBS_LEVEL_CXL] = {"cxl", .number = MEM_NUMBER_CXL},
        [IBS_LEVEL_REMOTE_CXL] = {"remote-cxl", .number = MEM_NUMBER_CXL, .remote = true,
                                  .hops = MEM_HOPS_OTHER_NODE},
        [IBS_LEVEL_IO] = {"io", .flags = HIT(MEM_LEVEL_IO), .number = MEM_NUMBER_IO},
        [IBS_LEVEL_UNCACHED] = {"uncached", .flags = HIT(MEM_LEVEL_UNCACHED),
                                .number = MEM_NUMBER_UNCACHED},
};

static const struct {
	const char *name;
	uint8_t flags;
} tlbs[] = {
        [IBS_TLB_UNKNOWN] = {"unknown", .flags = MEM_UNKNOWN},
        [IBS_TLB_L1_HIT] = {"l1-hit", .flags = MEM_TLB_L1 | MEM_TLB_HIT},
        [IBS_TLB_L2_HIT] = {"l2-hit", .flags = MEM_TLB_L2 | MEM_TLB_HIT},
        [IBS_TLB_MISS] = {"miss", .flags = MEM_TLB_L2 | MEM_TLB_MISS},
};

const char *ibs_level_name(enum ibs_level level)
{
	return levels[level].name;
}

const char *ibs_tlb_name(enum ibs_tlb tlb)
{
	return tlbs[tlb].name;
}

static bool known_clear(struct ibs_field flag)
{
	return flag.valid && !flag.value;
}

enum ibs_level ibs_op_level(const struct ibs_caps *caps, const struct ibs_op *op)
{
	const struct source_meaning *source =
	        &(caps->features & IBS_CAP_ZEN4 ? zen4_sources : early_sources)[op->source.value];

	if (op->uncached.value)
		return op->source.value == SOURCE_IO ? IBS_LEVEL_IO : IBS_LEVEL_UNCACHED;
	if (known_clear(op->dc_miss))
		return IBS_LEVEL_L1;
	if (known_clear(op->l2_miss))
		return IBS_LEVEL_L2;
	if (source->remote && op->remote_node.value)
		return source->remote;
	if (source->local)
		return source->local;
	return op->joined_miss.value ? IBS_LEVEL_JOINED_MISS : IBS_LEVEL_UNKNOWN;
}

/* Before Zen4, a cache in another node comes with no hit state. */
static bool hit_modified(const struct ibs_op *op)
{
	const bool has_state =
	        op->level == IBS_LEVEL_L3 || op->level == IBS_LEVEL_NODE_CACHE ||
	        op->level == IBS_LEVEL_NEAR_CACHE ||
	        (op->level == IBS_LEVEL_FAR_CACHE && op->source.value != SOURCE_EARLY_FAR_CACHE);

	return has_state && known_clear(op->hit_owned);
}

static unsigned kind_of_access(const struct ibs_op *op)
{
	if (op->load.value)
		return MEM_OP_LOAD;
	return op->store.value ? MEM_OP_STORE : MEM_UNKNOWN;
}

uint64_t ibs_op_data_src(const struct ibs_op *op)
{
	const struct level_encoding *level = &levels[op->level];

	return FIELD_PUT(DATA_SRC_OP, kind_of_access(op)) |
	       FIELD_PUT(DATA_SRC_LEVEL, level->flags) |
	       FIELD_PUT(DATA_SRC_SNOOP, hit_modified(op) ? MEM_SNOOP_HIT_MODIFIED : MEM_UNKNOWN) |
	       FIELD_PUT(DATA_SRC_LOCK, op->locked.value ? MEM_LOCKED : MEM_UNKNOWN) |
	       FIELD_PUT(DATA_SRC_TLB, tlbs[op->tlb].flags) |
	       FIELD_PUT(DATA_SRC_LEVEL_NUMBER, level->number) |
	       FIELD_PUT(DATA_SRC_REMOTE, level->remote) | FIELD_PUT(DATA_SRC_HOPS, level->hops);
}
