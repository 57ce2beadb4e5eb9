/* Giving each event of a set its own counter. */
#pragma once

#include "pmu/counters/pure/registers.h"

struct placement {
	uint64_t counters; /* those that it may take */
	bool paired;       /* it takes the one after too */
	unsigned chosen;   /* the answer */
};

/*
 * Finds a way whenever there is one. Fixed counters go first, which keeps the general ones free.
 * `count` is at most COUNTER_NUMBERS.
 */
bool counters_place(struct placement *events, size_t count, uint64_t usable);
