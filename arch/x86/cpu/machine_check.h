/* The banks of the machine-check architecture. */
#pragma once

#include "lib/bits.h"

struct machine_check_bank {
	unsigned cpu, number;
	uint64_t status, address,
	        misc; /* the last two are 0 unless the status says they are valid */
};

/*
 * Adds this CPU's valid banks to the list. Several CPUs may call it at once: Intel raises a fatal
 * machine check on all of them, and only one may have the error.
 */
void machine_check_collect(void);

/* The list so far. NULL after the last. */
const struct machine_check_bank *machine_check_bank(unsigned index);
