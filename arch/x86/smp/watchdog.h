/*
 * Ends a protected call that makes no progress, as FAULT_TIMEOUT. It runs on the CPU's own timer
 * and needs interrupts on. Its period is long, so it all but never lands in a measurement.
 */
#pragma once

#include "arch/x86/clock/tsc.h"
#include "arch/x86/cpu/instructions.h"

#define WATCHDOG_PERIOD (15 * SECOND)

extern uint64_t watchdog_progress;

/* Progress on any CPU counts for all. Printing feeds it, and so does each experiment. */
static inline void watchdog_feed(void)
{
	ONCE(watchdog_progress)++;
}

void watchdog_start(void);
void watchdog_start_for(uint64_t period); /* in microseconds, at most 2 * WATCHDOG_PERIOD */
void watchdog_stop(void);

/*
 * While lenient it only wakes the CPU, which then keeps the time itself. Returns the old
 * setting.
 */
bool watchdog_set_lenient(bool lenient);
