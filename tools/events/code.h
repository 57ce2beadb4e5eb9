/* What a vendor's event name stands for. */
#pragma once

#include "lib/bits.h"

#define MSR_PEBS_LD_LAT_THRESHOLD 0x3f6

struct event_code {
	uint64_t config, config1;
	uint64_t counters; /* the general counters that can count it; 0 if all can */
	char rings[4];     /* "u" or "k" if the name itself says so */
	uint32_t msr;      /* the register that takes config1, where a table names it */
};
