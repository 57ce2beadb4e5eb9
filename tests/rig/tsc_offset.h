/* How far another CPU's TSC is ahead of this one's. */
#pragma once

#include <stdint.h>

struct tsc_offset {
	int64_t ticks;  /* 0 whenever the exchange cannot rule that out */
	uint64_t bound; /* the true offset is no further from it than this */
};

/* The other CPU must be idle. */
struct tsc_offset tsc_offset_of(unsigned cpu);
