/* The registers and memory of PEBS. The comments give the SDM's names. */
#pragma once

#include "lib/bits.h"

#define MSR_MISC_ENABLE 0x1a0   /* IA32_MISC_ENABLE */
#define MSR_PEBS_ENABLE 0x3f1   /* IA32_PEBS_ENABLE */
#define MSR_PEBS_DATA_CFG 0x3f2 /* MSR_PEBS_DATA_CFG */
#define MSR_PEBS_BASE 0x3f4     /* IA32_PEBS_BASE */
#define MSR_PEBS_INDEX 0x3f5    /* IA32_PEBS_INDEX */
#define MSR_PEBS_LD_LAT 0x3f6   /* MSR_PEBS_LD_LAT_THRESHOLD */
#define MSR_DS_AREA 0x600       /* IA32_DS_AREA */
#define CFG_C_AFTER_COUNTER 3   /* IA32_PMC_GPn_CFG_C and _FXm_CFG_C, from the counter's MSR */

#define CPUID_1_EDX_DS BIT(21)
#define MISC_ENABLE_PEBS_UNAVAILABLE BIT(12)

#define PERF_CAPABILITIES_PEBS_TRAP BIT(6)
#define PERF_CAPABILITIES_PEBS_ARCH_REGS BIT(7)
#define PERF_CAPABILITIES_PEBS_FORMAT MASK(11, 8)
#define PERF_CAPABILITIES_PEBS_BASELINE BIT(14)
#define PERF_CAPABILITIES_PEBS_TIMING BIT(17)

/* Formats are named for what they added. */
enum pebs_format {
	PEBS_FORMAT_MEMORY = 1,
	PEBS_FORMAT_EVENTING_IP = 2,
	PEBS_FORMAT_TSC = 3,
	PEBS_FORMAT_ADAPTIVE = 4,
	PEBS_FORMAT_MORE_COUNTERS = 5,
	PEBS_FORMAT_SNAPSHOTS = 6,
	PEBS_FORMAT_ARCHITECTURAL = 0xf,
};

#define PEBS_ENABLE_LOAD_LATENCY(counter) BIT(32 + (counter)) /* LL_EN_PMCx */
#define PEBS_ENABLE_PRECISE_STORE BIT(63)                     /* PS_EN */

/* The groups of a record, as MSR_PEBS_DATA_CFG has them. Other formats are put in these terms. */
#define PEBS_GROUP_MEMORY BIT(0)
#define PEBS_GROUP_REGISTERS BIT(1)
#define PEBS_GROUP_XMM BIT(2)
#define PEBS_GROUP_BRANCHES BIT(3)
#define PEBS_GROUP_COUNTERS MASK(5, 4) /* and metrics */
#define PEBS_GROUP_METRICS BIT(5)
#define PEBS_BRANCHES_LESS_ONE MASK(31, 24)
#define PEBS_SNAPSHOT_GENERAL MASK(47, 32) /* which counters */
#define PEBS_SNAPSHOT_FIXED MASK(55, 48)

/* The first qword of an adaptive record. */
#define ADAPTIVE_GROUPS MASK(31, 0)
#define ADAPTIVE_RETIRE_LATENCY MASK(47, 32)
#define ADAPTIVE_SIZE MASK(63, 48)

/* CFG_C, and the header of an architectural record. */
#define ARCH_RELOAD MASK(31, 0)
#define ARCH_SIZE MASK(15, 0)
#define ARCH_64_BIT BIT(30)
#define ARCH_CONTINUED BIT(31)
#define ARCH_MAY_SNAPSHOT BIT(35)   /* other counters' records can hold this one */
#define ARCH_SNAPSHOTS MASK(38, 36) /* of general counters, fixed ones and metrics */
#define ARCH_METRICS BIT(38)
#define ARCH_BRANCHES MASK(41, 40) /* 8, 16, or IA32_LBR_DEPTH of them */
#define ARCH_XMM BIT(49)
#define ARCH_REGISTERS BIT(61)
#define ARCH_MEMORY BIT(62)
#define ARCH_BASIC BIT(63) /* in CFG_C, PEBS_EN */

/* IA32_PEBS_INDEX. The offset and the threshold are in units of 16 bytes. */
#define INDEX_OFFSET MASK(26, 4)
#define INDEX_FULL BIT(31)
#define INDEX_ENABLE BIT(32)
#define INDEX_THRESHOLD MASK(58, 36)
#define INDEX_UNIT 16

/* The DS buffer management area. */
struct ds_area {
	uint64_t branch_trace[4];
	uint64_t base, index, absolute_maximum, threshold;
	uint64_t resets[48]; /* the fixed counters' begin at 8, or from format 5 at 32 */
};
