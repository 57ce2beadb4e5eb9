/* IBS samples, field by field. Registers that a sample did not fill are ignored. */
#pragma once

#include "pmu/ibs/pure/caps.h"

/* The value is 0 where the CPU lacks the field, the sample left it out, or an erratum spoils it. */
struct ibs_field {
	bool valid;
	uint64_t value;
};

/* Where a load or store was served. */
enum ibs_level {
	IBS_LEVEL_UNKNOWN,
	IBS_LEVEL_L1,
	IBS_LEVEL_L2,
	IBS_LEVEL_JOINED_MISS, /* by a miss that was already in flight */
	IBS_LEVEL_L3,          /* or another core of this CCX */
	IBS_LEVEL_NODE_CACHE,  /* before Zen4: any cache of this node */
	IBS_LEVEL_NEAR_CACHE,  /* another CCX of this NUMA node */
	IBS_LEVEL_FAR_CACHE,
	IBS_LEVEL_DRAM,
	IBS_LEVEL_REMOTE_DRAM,
	IBS_LEVEL_PERSISTENT,
	IBS_LEVEL_REMOTE_PERSISTENT,
	IBS_LEVEL_CXL,
	IBS_LEVEL_REMOTE_CXL,
	IBS_LEVEL_IO,
	IBS_LEVEL_UNCACHED,
	IBS_LEVELS,
};

enum ibs_tlb {
	IBS_TLB_UNKNOWN,
	IBS_TLB_L1_HIT,
	IBS_TLB_L2_HIT,
	IBS_TLB_MISS,
};

/* Latencies are in cycles, sizes in bytes. */
struct ibs_op {
	/* The control word. Without `sampled`, every later field is invalid. */
	struct ibs_field period, count, enabled, sampled, counts_ops, l3_miss_only;
	struct ibs_field latency_threshold;

	struct ibs_field rip, completion_to_retire, tag_to_retire, microcode, resync;
	struct ibs_field branch, taken, mispredicted, is_return, return_mispredicted, fused, target;

	struct ibs_field load, store, prefetch, width, linear, physical;
	struct ibs_field misaligned, locked, uncached, write_combining, load_resync;
	struct ibs_field load_bank_conflict, store_bank_conflict, forwarded, forwarding_cancelled;
	struct ibs_field dc_miss, l2_miss, joined_miss, open_requests, miss_latency;
	struct ibs_field source, remote_node, remote_socket, hit_owned, streaming_store;
	struct ibs_field l1_tlb_miss, l2_tlb_miss, page_size, tlb_refill_latency;

	enum ibs_level level;
	enum ibs_tlb tlb;
	/* As perf gives them. */
	uint64_t data_src;
	struct ibs_field weight, second_weight;
};

struct ibs_fetch {
	/* The control word. Without `sampled`, every later field is invalid. */
	struct ibs_field period, count, enabled, sampled, randomised, l3_miss_only;

	bool spurious; /* erratum 1197: no sample at all, whatever the control word says */
	struct ibs_field linear, physical, completed, latency;
	struct ibs_field ic_miss, op_cache_miss, l2_miss, l3_miss;
	struct ibs_field l1_tlb_miss, l2_tlb_miss, page_size, tlb_refill_latency;
	enum ibs_tlb tlb;
};

struct ibs_op ibs_op_decode(const struct ibs_caps *caps, const uint64_t regs[IBS_OP_REGISTERS]);
struct ibs_fetch ibs_fetch_decode(const struct ibs_caps *caps,
                                  const uint64_t regs[IBS_FETCH_REGISTERS]);

/* Such as "l1", "remote-dram" and "l2-hit"; "unknown" for the first value of each. */
const char *ibs_level_name(enum ibs_level level);
const char *ibs_tlb_name(enum ibs_tlb tlb);
