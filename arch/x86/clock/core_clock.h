/* The core's clock against the TSC's, from IA32_APERF and IA32_MPERF. Both stand still in HLT. */
#pragma once

#include "lib/bits.h"

#define MSR_IA32_MPERF 0xe7
#define MSR_IA32_APERF 0xe8
#define MSR_IA32_THERM_STATUS 0x19c
#define MSR_CORE_C3_RESIDENCY 0x3fc /* C6 and C7 follow */
#define CORE_RESIDENCIES 3
#define CPUID_6_EAX_DTS BIT(0)
#define CPUID_6_ECX_APERF_MPERF BIT(0)

struct core_clock {
	uint64_t aperf; /* core cycles */
	uint64_t mperf; /* cycles at the TSC's rate */
};

/* Of this CPU. Zeros where it lacks the registers. */
struct core_clock core_clock_now(void);
struct core_clock core_clock_since(struct core_clock before);
