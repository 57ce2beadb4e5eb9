/*
 * Bounded waits. Each polls in bursts with a PAUSE between: a PAUSE in every turn would blur a
 * timing by up to 140 cycles, and with none an emulator would not let another CPU run.
 */
#pragma once

#include "arch/x86/clock/tsc.h"
#include "arch/x86/cpu/instructions.h"

#define POLLS_PER_BURST 256

/* One burst uses up at most this part of the time, however long the machine stalls in it. */
#define LEAST_BURSTS 8

/* Whether the condition came true in time. It is tried once more after the time is up. */
#define WAIT_UNTIL(condition, microseconds)                    \
	({                                                     \
		struct wait wait_ = {.limit = (microseconds)}; \
		bool met_;                                     \
		do                                             \
			met_ = (condition);                    \
		while (!met_ && wait_continues(&wait_));       \
		met_;                                          \
	})

struct wait {
	uint64_t limit;
	uint64_t waited, last_look; /* TSC ticks */
	unsigned polls;
	bool expired;
};

ALWAYS_INLINE bool wait_continues(struct wait *wait)
{
	compiler_barrier();
	wait->polls++;
	if (likely(wait->polls < POLLS_PER_BURST))
		return true;
	if (wait->expired)
		return false;

	const uint64_t now = tsc_now();
	const uint64_t ticks = tsc_ticks(wait->limit);

	if (wait->last_look)
		wait->waited += min_u64(now - wait->last_look, ticks / LEAST_BURSTS + 1);
	wait->last_look = now;
	wait->expired = wait->waited > ticks;
	wait->polls = 0;
	cpu_pause();
	return true;
}

/* About one cycle a turn. */
ALWAYS_INLINE void spin(uint64_t turns)
{
	asm volatile("1: sub $1, %0; jae 1b" : "+r"(turns) : : "cc");
}

ALWAYS_INLINE void delay_until(uint64_t tsc)
{
	while (tsc_now() < tsc) {
		spin(POLLS_PER_BURST);
		cpu_pause();
	}
}

static inline void delay(uint64_t microseconds)
{
	delay_until(tsc_now() + tsc_ticks(microseconds));
}
