/* The counters of one CPU that can explain a delay. */
#pragma once

#include "arch/x86/clock/core_clock.h"
#include "lib/outlier.h"
#include "lib/record.h"

/* Which of them this CPU has. */
struct witness {
	struct event *smi_event;
	const volatile uint64_t *steal_ns;
	unsigned residencies; /* a bit for each of the core's C3, C6 and C7 */
	bool counts_smis, has_clock, has_thermal_status;
	uint64_t throttles, throttled;
};

/* Running totals, all read before the TSC reached `ended`. */
struct snapshot {
	uint64_t smis, nmis, steal_ns, throttles, throttled, deep_idle;
	struct core_clock clock;
	uint64_t clock_tsc; /* just after `clock` was read */
	uint64_t ended;
};

/* These three run on the CPU itself. Residency is slow to read, so only a CPU that sleeps does. */
void witness_open(struct witness *witness, bool sleeps);
void witness_close(struct witness *witness);
void witness_look(struct witness *witness, struct snapshot *snapshot);

uint64_t smis_between(const struct snapshot *before, const struct snapshot *after);

/* `slept` is how much of that time the CPU was meant to sleep. */
struct evidence evidence_between(const struct snapshot *before, const struct snapshot *after,
                                 uint64_t slept);

/* Adds the columns of the evidence, with null for what the witness cannot count. */
void evidence_record(struct record *row, const struct witness *witness,
                     const struct evidence *evidence);
