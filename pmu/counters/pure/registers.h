/* The core-counter registers of both vendors. */
#pragma once

#include "lib/bits.h"

/* An event select. */
#define SELECT_EVENT MASK(7, 0)
#define SELECT_UMASK MASK(15, 8)
#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_EDGE BIT(18)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ENABLE BIT(22)
#define SELECT_INVERT BIT(23)
#define SELECT_THRESHOLD MASK(31, 24)
#define SELECT_INTEL_ANY_THREAD BIT(21)
#define SELECT_INTEL_IN_TX BIT(32)
#define SELECT_INTEL_IN_TX_CHECKPOINTED BIT(33) /* on counter 2 only */
#define SELECT_INTEL_EQUAL BIT(36)
#define SELECT_INTEL_UMASK2 MASK(47, 40)
#define SELECT_AMD_EVENT_HIGH MASK(35, 32)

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

/* The other bits of the global status. */
#define STATUS_BRANCHES_FROZEN BIT(58)
#define STATUS_INTEL_METRICS BIT(48)
#define STATUS_INTEL_TRACE BIT(55)
#define STATUS_INTEL_COUNTERS_FROZEN BIT(59)
#define STATUS_INTEL_SGX BIT(60)
#define STATUS_INTEL_UNCORE BIT(61)
#define STATUS_INTEL_BUFFER BIT(62)
#define STATUS_INTEL_CONDITION_CHANGED BIT(63)

#define MSR_INTEL_COUNTER 0xc1 /* a write takes 32 bits and extends their sign */
#define MSR_INTEL_SELECT 0x186
#define MSR_INTEL_OFFCORE_RESPONSE 0x1a6
#define MSR_INTEL_FIXED_COUNTER 0x309
#define MSR_INTEL_PERF_CAPABILITIES 0x345
#define MSR_INTEL_FIXED_CONTROL 0x38d
#define MSR_INTEL_GLOBAL_STATUS 0x38e
#define MSR_INTEL_GLOBAL_CONTROL 0x38f
#define MSR_INTEL_GLOBAL_CLEAR 0x390
#define MSR_INTEL_FULL_COUNTER 0x4c1
#define MSR_INTEL_V6_COUNTER 0x1900
#define MSR_INTEL_V6_SELECT 0x1901
#define MSR_INTEL_V6_FIXED_COUNTER 0x1980
#define INTEL_V6_STRIDE 4

#define OFFCORE_REGISTERS 2
#define PERF_CAPABILITIES_FULL_WIDTH BIT(13)
#define MSR_DEBUGCTL 0x1d9
#define DEBUGCTL_FREEZE_COUNTERS_ON_PMI BIT(12)

/* A fixed counter's four bits in MSR_INTEL_FIXED_CONTROL. */
#define FIXED_CONTROL_FIELD MASK(3, 0)
#define FIXED_KERNEL BIT(0)
#define FIXED_USER BIT(1)
#define FIXED_INTERRUPT BIT(3)
#define RDPMC_FIXED 0x40000000

#define MSR_AMD_GLOBAL_STATUS 0xc0000300
#define MSR_AMD_GLOBAL_CONTROL 0xc0000301
#define MSR_AMD_GLOBAL_CLEAR 0xc0000302
#define MSR_AMD_LEGACY_SELECT 0xc0010000
#define MSR_AMD_LEGACY_COUNTER 0xc0010004
#define MSR_AMD_SELECT 0xc0010200 /* selects and counters alternate */
#define MSR_AMD_COUNTER 0xc0010201

/* On the odd counter of a pair: the "merge" event, and the count's high half when it is armed. */
#define AMD_MERGE_SELECT (SELECT_AMD_EVENT_HIGH | SELECT_EVENT | SELECT_ENABLE)
#define AMD_MERGE_PRELOAD 0xffff
