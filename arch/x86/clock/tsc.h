/* The rate of the time-stamp counter. */
#pragma once

#include "lib/bits.h"

#define MICROSECOND UINT64_C(1)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

struct tsc_rate {
	uint64_t hz; /* 0 if nothing gave it */
	const char *source;
	uint64_t refuted_hz; /* what CPUID claimed, if a timer showed it to be wrong */
};

extern struct tsc_rate tsc_rate;

void tsc_calibrate(void);

/* With no known rate this assumes a fast TSC, so that a wait is never too short. */
uint64_t tsc_ticks(uint64_t microseconds);

/* The median distance between two tsc_now() calls. */
uint64_t tsc_read_cost(void);
