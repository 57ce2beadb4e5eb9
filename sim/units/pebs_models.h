/* What each Intel core's PEBS can do, and how it says where data came from. */
#ifndef SIM_UNITS_PEBS_MODELS_H
#define SIM_UNITS_PEBS_MODELS_H

#include "sim/sim.h"

#define PEBS_FORMAT_ARCHITECTURAL 0xf

/* The data source's code for each place, local and remote, and its flags. */
struct pebs_sources {
	uint8_t codes[SOURCE_IO + 1][2];
	uint64_t stlb_miss, locked;
};

/* An event that has its own counters. Counters are masks, with fixed counter j at bit 32 + j. */
struct pebs_event {
	uint16_t code; /* the unit mask and the event; 0 if there is none */
	uint64_t counters;
};

struct pebs_core {
	uint64_t counters; /* that can record */
	uint64_t pdist;    /* that record the event that wraps them, not the next one */
	/* The event codes that give records, one to a character. NULL: any. */
	const char *precise;
	struct pebs_event load_latency, stores;
	const struct pebs_sources *sources; /* NULL: no record has a source or a latency */
	uint64_t store_enable;              /* what else PEBS_ENABLE must have for `stores` */
	bool latency_enable;                /* load latency on counter i needs bit 32 + i too */
	bool all_branches_are_umask_4;
	bool stores_give_hits; /* a store's source only says whether it hit the L1 */
	bool no_addresses;
	bool split_latency; /* the instruction's and the cache's */
	bool needs_auxiliary_load;
	bool no_instructions_on_0;
	bool signals_bad_index;
};

struct pebs_model {
	const struct pebs_core *core; /* NULL if there is no PEBS */
	unsigned format;
	bool baseline, retire_latency;
	bool late_fixed_0; /* its PDist names the instruction after the one that wraps it */
};

struct pebs_model pebs_model(const struct cpu *cpu);
/* PERF_CAPABILITIES bits 6 to 11, 14 and 17. */
uint64_t pebs_capabilities(const struct cpu *cpu);

static inline bool has_pebs(const struct cpu *cpu)
{
	return pebs_model(cpu).core;
}

/* The kind that has a debug store area, which is every one but the architectural. */
static inline bool has_ds_pebs(const struct cpu *cpu)
{
	return has_pebs(cpu) && pebs_model(cpu).format != PEBS_FORMAT_ARCHITECTURAL;
}

static inline bool has_adaptive_pebs(const struct cpu *cpu)
{
	return has_ds_pebs(cpu) && pebs_model(cpu).baseline;
}

#endif
