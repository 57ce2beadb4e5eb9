/* The core-counter registers of both vendors. The comments give the manuals' names. */
#pragma once

#include "lib/bits.h"

/* An event select: IA32_PERFEVTSELx, and AMD's PERF_CTL. Where two names differ, Intel's is first.
 */
#define SELECT_EVENT MASK(7, 0)                 /* Event Select */
#define SELECT_UMASK MASK(15, 8)                /* UMASK, UnitMask */
#define SELECT_USER BIT(16)                     /* USR, OsUserMode[0] */
#define SELECT_KERNEL BIT(17)                   /* OS, OsUserMode[1] */
#define SELECT_EDGE BIT(18)                     /* E, Edge */
#define SELECT_INTERRUPT BIT(20)                /* INT */
#define SELECT_ENABLE BIT(22)                   /* EN */
#define SELECT_INVERT BIT(23)                   /* INV */
#define SELECT_THRESHOLD MASK(31, 24)           /* CMASK, CntMask */
#define SELECT_INTEL_ANY_THREAD BIT(21)         /* AnyThread */
#define SELECT_INTEL_IN_TX BIT(32)              /* IN_TX */
#define SELECT_INTEL_IN_TX_CHECKPOINTED BIT(33) /* IN_TXCP: on counter 2 only */
#define SELECT_INTEL_ADAPTIVE BIT(34)           /* Adaptive_Record */
#define SELECT_INTEL_EQUAL BIT(36)              /* EQ */
#define SELECT_INTEL_UMASK2 MASK(47, 40)        /* UMASK2 */
#define SELECT_AMD_EVENT_HIGH MASK(35, 32)      /* EventSelect[11:8] */

#define SELECT_CODE (SELECT_EVENT | SELECT_UMASK)
#define SELECT_COMMON_CONFIG (SELECT_CODE | SELECT_EDGE | SELECT_INVERT | SELECT_THRESHOLD)

/*
 * A counter's number is its bit in the global registers: general counters from 0, fixed ones
 * from 32.
 */
#define FIRST_FIXED_COUNTER 32
#define GENERAL_COUNTERS MASK(15, 0)
#define FIXED_COUNTERS MASK(38, 32)
#define FIXED_COUNTER(index) BIT(FIRST_FIXED_COUNTER + (index))
/* Instructions, cycles, reference cycles and slots. */
#define ALWAYS_BUSY_FIXED_COUNTERS MASK(35, 32)
#define COUNTER_NUMBERS 39

/* The other bits of IA32_PERF_GLOBAL_STATUS. AMD has the first. */
#define STATUS_BRANCHES_FROZEN BIT(58)         /* LBR_Frz */
#define STATUS_INTEL_METRICS BIT(48)           /* OVF_PERF_METRICS */
#define STATUS_INTEL_TRACE BIT(55)             /* TraceToPAPMI */
#define STATUS_INTEL_COUNTERS_FROZEN BIT(59)   /* CTR_Frz */
#define STATUS_INTEL_SGX BIT(60)               /* ASCI */
#define STATUS_INTEL_UNCORE BIT(61)            /* Ovf_Uncore */
#define STATUS_INTEL_BUFFER BIT(62)            /* OvfBuf */
#define STATUS_INTEL_CONDITION_CHANGED BIT(63) /* CondChgd */

#define MSR_INTEL_COUNTER 0xc1            /* IA32_PMC0: a write extends the sign of 32 bits */
#define MSR_INTEL_SELECT 0x186            /* IA32_PERFEVTSEL0 */
#define MSR_INTEL_OFFCORE_RESPONSE 0x1a6  /* MSR_OFFCORE_RSP_0 */
#define MSR_INTEL_FIXED_COUNTER 0x309     /* IA32_FIXED_CTR0 */
#define MSR_INTEL_PERF_CAPABILITIES 0x345 /* IA32_PERF_CAPABILITIES */
#define MSR_INTEL_FIXED_CONTROL 0x38d     /* IA32_FIXED_CTR_CTRL */
#define MSR_INTEL_GLOBAL_STATUS 0x38e     /* IA32_PERF_GLOBAL_STATUS */
#define MSR_INTEL_GLOBAL_CONTROL 0x38f    /* IA32_PERF_GLOBAL_CTRL */
#define MSR_INTEL_GLOBAL_CLEAR 0x390      /* IA32_PERF_GLOBAL_OVF_CTRL, or _STATUS_RESET */
#define MSR_INTEL_GLOBAL_STATUS_SET 0x391 /* IA32_PERF_GLOBAL_STATUS_SET */
#define MSR_INTEL_GLOBAL_IN_USE 0x392     /* IA32_PERF_GLOBAL_INUSE */
#define MSR_INTEL_OMR 0x3e0               /* MSR_OMR_0 */
#define MSR_INTEL_FRONTEND 0x3f7          /* MSR_PEBS_FRONTEND */
#define MSR_INTEL_FULL_COUNTER 0x4c1      /* IA32_A_PMC0 */
#define MSR_INTEL_V6_COUNTER 0x1900       /* IA32_PMC_GP0_CTR */
#define MSR_INTEL_V6_SELECT 0x1901        /* IA32_PMC_GP0_CFG_A */
#define MSR_INTEL_V6_FIXED_COUNTER 0x1980 /* IA32_PMC_FX0_CTR */
#define INTEL_V6_STRIDE 4

#define OFFCORE_REGISTERS 4 /* at most */
#define PERF_CAPABILITIES_SMM_FREEZE BIT(12)
#define PERF_CAPABILITIES_FULL_WIDTH BIT(13)    /* FW_WRITE */
#define PERF_CAPABILITIES_METRICS BIT(15)       /* PERF_METRICS_AVAILABLE */
#define MSR_DEBUGCTL 0x1d9                      /* IA32_DEBUGCTL, and AMD's DBG_CTL_MSR */
#define DEBUGCTL_FREEZE_COUNTERS_ON_PMI BIT(12) /* FREEZE_PERFMON_ON_PMI */

/* A fixed counter's four bits in IA32_FIXED_CTR_CTRL. */
#define FIXED_CONTROL_FIELD MASK(3, 0)
#define FIXED_KERNEL BIT(0)    /* EN_OS */
#define FIXED_USER BIT(1)      /* EN_Usr */
#define FIXED_INTERRUPT BIT(3) /* EN_PMI */
#define FIXED_ADAPTIVE BIT(32) /* FCx_Adaptive_Record, as far above them */
#define RDPMC_FIXED 0x40000000

#define MSR_AMD_GLOBAL_STATUS 0xc0000300  /* PerfCntrGlobalStatus */
#define MSR_AMD_GLOBAL_CONTROL 0xc0000301 /* PerfCntrGlobalCtl */
#define MSR_AMD_GLOBAL_CLEAR 0xc0000302   /* PerfCntrGlobalStatusClr */
#define MSR_AMD_LEGACY_SELECT 0xc0010000  /* PERF_LEGACY_CTL0 */
#define MSR_AMD_LEGACY_COUNTER 0xc0010004 /* PERF_LEGACY_CTR0 */
#define MSR_AMD_SELECT 0xc0010200         /* PERF_CTL0: selects and counters alternate */
#define MSR_AMD_COUNTER 0xc0010201        /* PERF_CTR0 */

/* On the odd counter of a pair: the "merge" event, and the count's high half when it is armed. */
#define AMD_MERGE_SELECT (SELECT_AMD_EVENT_HIGH | SELECT_EVENT | SELECT_ENABLE)
#define AMD_MERGE_PRELOAD 0xffff
