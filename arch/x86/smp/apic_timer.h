/* The local APIC's timer. The watchdog owns it between watchdog_start() and watchdog_stop(). */
#pragma once

#include "lib/bits.h"

#define MSR_TSC_DEADLINE 0x6e0 /* IA32_TSC_DEADLINE */

enum apic_timer_mode {
	APIC_TIMER_ONE_SHOT = 0 << 17,
	APIC_TIMER_PERIODIC = 1 << 17,
	APIC_TIMER_DEADLINE = 2 << 17,
};

enum apic_timer_divider {
	APIC_TIMER_BY_1 = 0xb,
	APIC_TIMER_BY_128 = 0xa,
};

/* Undivided, the timer makes `counts` in `ticks` of the TSC, give or take `tick_error`. */
struct apic_timer_rate {
	uint64_t counts, ticks, tick_error;
};

extern struct apic_timer_rate apic_timer_rate;

void apic_timer_calibrate(void);

/* Stops the timer and sets it up; writing the initial count or the deadline then starts it. */
void apic_timer_set(uint32_t lvt, enum apic_timer_divider divider);
