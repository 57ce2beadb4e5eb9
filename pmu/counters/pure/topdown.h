/* Top-down analysis: which events a core needs for it, and the shares of its slots that they give.
 */
#pragma once

#include "lib/cpu_models.h"

#define TOPDOWN_WHOLE INT64_C(1000000000) /* a share of 100% */
#define TOPDOWN_MAX_EVENTS 16

/* Each of the first four is followed, four and eight places on, by its two parts. */
enum topdown_metric {
	TOPDOWN_RETIRING,
	TOPDOWN_BAD_SPECULATION,
	TOPDOWN_FRONTEND,
	TOPDOWN_BACKEND,
	TOPDOWN_HEAVY_OPERATIONS,
	TOPDOWN_BRANCH_MISPREDICTS,
	TOPDOWN_FETCH_LATENCY,
	TOPDOWN_MEMORY,
	TOPDOWN_LIGHT_OPERATIONS,
	TOPDOWN_MACHINE_CLEARS,
	TOPDOWN_FETCH_BANDWIDTH,
	TOPDOWN_CORE,
	TOPDOWN_SMT_CONTENTION, /* AMD's fifth share of level 1 */
	TOPDOWN_METRICS
};

#define TOPDOWN_PARENTS 4
#define TOPDOWN_BYTES 8 /* of IA32_PERF_METRICS, which are the first eight metrics */

/* As perf names them, less "tma_". */
extern const char *const topdown_names[TOPDOWN_METRICS];

/* What was counted, as shares of the slots. */
struct topdown_counts {
	size_t count;
	uint64_t configs[TOPDOWN_MAX_EVENTS];
	int64_t events[TOPDOWN_MAX_EVENTS];
	int64_t bytes[TOPDOWN_BYTES]; /* each over the sum of the first four */
};

struct topdown_shares {
	uint64_t known; /* a bit for each metric that this core gives */
	int64_t of[TOPDOWN_METRICS];
};

struct topdown_design {
	const enum model_name *models;
	unsigned zen;   /* the generation, in place of `models` */
	bool small;     /* of the Atom line */
	unsigned width; /* slots in a cycle; 0 where fixed counter 3 counts them, and has
	                   IA32_PERF_METRICS */
	void (*formulas)(struct topdown_counts *counts, struct topdown_shares *shares);
};

/* NULL for a core with no known formulas. `core_type` is CPUID 0x1A EAX. */
const struct topdown_design *topdown_design_of(const struct cpu_model *cpu, uint32_t core_type);

/* The raw events to count, with their shares still 0. */
struct topdown_counts topdown_events(const struct topdown_design *design);

struct topdown_shares topdown_compute(const struct topdown_design *design,
                                      struct topdown_counts counts);

static inline unsigned topdown_level(enum topdown_metric metric)
{
	return metric < TOPDOWN_PARENTS || metric == TOPDOWN_SMT_CONTENTION ? 1 : 2;
}
