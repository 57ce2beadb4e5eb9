/* Another CPU that waits for NMIs from this one: spinning, in HLT or in MWAIT. */
#pragma once

#include "lib/options.h"
#include "tests/rig/probe.h"

struct nmi_target {
	struct probe probe;
	unsigned cpu;
	enum target_state state;
	bool stop;
	bool c1e;        /* it is known to sleep in C1E when it asks for C1 */
	uint64_t settle; /* TSC ticks that it gets to fall asleep */
	/*
	 * One more than the hits it had seen when it last went back to waiting; 0 before the
	 * first time.
	 */
	uint64_t waiting_since __attribute__((aligned(64)));
	struct core_clock clock;                         /* from its start until then */
	uint64_t monitored __attribute__((aligned(64))); /* never written */
};

/* NULL if a CPU can wait in that state, else why not. */
const char *nmi_target_why_not(enum target_state state);

/* One HLT or MWAIT, on this CPU. Call it with interrupts off, which they are afterwards too. */
void sleep_for_interrupt(enum target_state state, const void *never_written);

struct nmi_target *nmi_target_start(unsigned cpu, enum target_state state);

/* Returns once the target has dealt with the last NMI and is waiting again. */
void nmi_target_await(struct nmi_target *target);

void nmi_target_stop(struct nmi_target *target);
