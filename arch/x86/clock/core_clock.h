/* The core's clock against the TSC's, from IA32_APERF and IA32_MPERF. Both stand still in HLT. */
#pragma once

#include "lib/bits.h"

#define CPUID_6_ECX_APERF_MPERF BIT(0)

struct core_clock {
	uint64_t aperf; /* core cycles */
	uint64_t mperf; /* cycles at the TSC's rate */
};

/* Of this CPU. Zeros where it lacks the registers. */
struct core_clock core_clock_now(void);
struct core_clock core_clock_since(struct core_clock before);
