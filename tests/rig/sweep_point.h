/* One point of the race sweep: an operation, a disturbance, and the boundary at which it comes. */
#pragma once

#include "tests/rig/sweep.h"

enum sweep_operation {
	SWEEP_START,
	SWEEP_STOP,
	SWEEP_READ,
	SWEEP_OPERATIONS
};

enum sweep_disturbance {
	SWEEP_OVERFLOW,      /* the overflow and its NMI */
	SWEEP_HELD_OVERFLOW, /* the overflow, whose NMI comes only after the operation */
	SWEEP_LATE_NMI,      /* the NMI of an overflow from before the operation */
	SWEEP_FOREIGN_NMI,
	SWEEP_DISTURBANCES,
};

struct sweep_subject {
	const struct sweep_source *sources;
	size_t count;
	uint64_t periods[SWEEP_MAX_SOURCES];
	uint64_t turns_to_first; /* of sweep_work(), until the first source overflows */
};

struct sweep_outcome {
	uint64_t steps;
	uint64_t ticks;                      /* that the stepping took */
	uint64_t counted[SWEEP_MAX_SOURCES]; /* by each source, in the whole point */
	uint64_t overflows, late;            /* how many of each the point saw */
	bool premature; /* a source overflowed before it was meant to, so the point says nothing */
	struct error wrong; /* empty if every invariant held */
};

/* Code that every source counts. A turn is 2 instructions. */
void sweep_work(uint64_t turns);

/* The turns until this source overflows. UINT64_MAX if an NMI came although it was masked. */
uint64_t sweep_time_overflow(const struct sweep_subject *subject, size_t source);

/* The TSC ticks from an overflow of the first source to its NMI. */
uint64_t sweep_time_nmi(const struct sweep_subject *subject);

struct sweep_outcome sweep_try(const struct sweep_subject *subject, enum sweep_operation operation,
                               enum sweep_disturbance disturbance, uint64_t boundary);
