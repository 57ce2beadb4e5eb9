/* Counting for top-down analysis on this CPU, in as many passes as its counters need. */
#pragma once

#include "lib/error.h"
#include "pmu/counters/pure/topdown.h"

#define MSR_PERF_METRICS 0x329         /* IA32_PERF_METRICS */
#define GLOBAL_CONTROL_METRICS BIT(48) /* EN_PERF_METRICS */
#define SLOTS_COUNTER (FIRST_FIXED_COUNTER + 3)
#define SLOTS_EVENT 0x0400 /* perf's name for it */

struct topdown {
	const struct topdown_design *design;
	struct topdown_counts counts;
	uint64_t totals[TOPDOWN_MAX_EVENTS], slots[TOPDOWN_MAX_EVENTS]; /* of each event's passes */
	uint64_t byte_slots[TOPDOWN_BYTES];
	unsigned passes;   /* of the last round */
	unsigned byte_sum; /* of the first four bytes, when they were last read */
};

/* False if this CPU cannot do it. */
bool topdown_begin(struct topdown *topdown, struct error *error);

/* Calls `work` once for each pass. It should do the same each time, for up to a second. */
bool topdown_round(struct topdown *topdown, void (*work)(void *), void *context,
                   struct error *error);

struct topdown_shares topdown_result(const struct topdown *topdown);

/* Whether this CPU should have IA32_PERF_METRICS, with the counter of slots free; and does. */
bool topdown_claims_metrics(void);
bool topdown_has_metrics(void);

/* Zeroes the slots and the metrics, and lets the metrics follow the slots once those count. */
void topdown_start_metrics(void);
