/* What one CPU's IBS can do, and what it gets wrong. */
#pragma once

#include "lib/cpuid.h"
#include "pmu/ibs/pure/registers.h"
#include "pmu/pure/name_list.h"

#define IBS_FETCH_MIN_PERIOD 0x10
#define IBS_FETCH_MAX_PERIOD 0xffff0
#define IBS_OP_MIN_PERIOD 0x90 /* less is undefined */

/* Bits of ibs_caps.quirks: errata, and differences that CPUID does not show. */
enum ibs_quirk {
	IBS_ERRATUM_420 = 1 << 0,  /* clear MaxCnt before En, or the interrupt can stick */
	IBS_ERRATUM_717 = 1 << 1,  /* MabHit without a miss; the branch target can be wrong */
	IBS_ERRATUM_718 = 1 << 2,  /* TLB bits stick: write 0 to OpData3 before re-arming */
	IBS_ERRATUM_719 = 1 << 3,  /* the fetch engine ignores its start count */
	IBS_ERRATUM_1197 = 1 << 4, /* a fetch sample at address 0 after CC6 */
	IBS_ERRATUM_1238 = 1 << 5, /* IcMiss is unreliable */
	IBS_ERRATUM_1293 = 1 << 6, /* prefetches and joined misses have a wrong source */
	IBS_ERRATUM_1347 = 1 << 7, /* the fetch page size has another encoding */
	IBS_ERRATUM_1606 = 1 << 8, /* the load-latency filter needs L3MissOnly */
	IBS_QUIRK_FETCH_ENABLE_EDGE = 1 << 9, /* only a rising En resets the fetch count */
	IBS_QUIRK_NO_HIT_STATE = 1 << 10,
	IBS_QUIRK_FETCH_NEEDS_PHYSICAL = 1 << 11, /* for its latencies and miss flags */
	IBS_QUIRK_UNASSIGNED_LVT = 1 << 12,       /* firmware leaves the LVT offset to software */
	IBS_QUIRK_RESYNC_FLAGS = 1 << 13,         /* OpData bits 33:32 exist */
	IBS_QUIRK_BANK_FLAGS = 1 << 14,           /* OpData3 bits 12:9 exist */
	IBS_QUIRK_SHORT_DATA3 = 1 << 15,          /* OpData3 has no bits 31:20 and 63:48 */
	IBS_QUIRK_NO_FETCH_L2_MISS = 1 << 16,
};

struct ibs_caps {
	const char *absent;  /* NULL if the CPU has IBS. Else why not, and what to do about it */
	uint32_t enumerated; /* CPUID 0x8000001B EAX as it reads, even where IBS is absent */
	uint32_t features;   /* IBS_CAP_*: those that can be used */
	uint32_t quirks;
	uint32_t op_max_period;
};

struct ibs_caps ibs_caps_from_cpuid(const struct cpuid_source *source);

/* The same for a CPU that is known to have IBS with these flags, as a log records them. */
struct ibs_caps ibs_caps_of_model(const struct cpu_model *cpu, uint32_t enumerated);

/* Comma-separated lists for the report: "fetch,op,..." and "1197,1238". */
struct name_list ibs_feature_names(const struct ibs_caps *caps);
struct name_list ibs_errata_names(const struct ibs_caps *caps);
