/* What differs between core designs and is not in CPUID: events, placement, periods, errata. */
#pragma once

#include "lib/cpu_models.h"
#include "pmu/counters/pure/registers.h"
#include "pmu/pure/event_attr.h"

/* In the tables of events, 0 means that the core has none. */
#define EVENT_MEANINGLESS UINT64_MAX

/* Select values, as {access, miss}. */
struct cache_events {
	uint64_t codes[CACHE_IDS][CACHE_OPERATIONS][CACHE_RESULTS];
};

/* Which counters can count some events. The first rule that matches decides; {0} ends a list. */
struct placement_rule {
	uint16_t first, last; /* event numbers; `last` is 0 for one alone */
	uint16_t counters;
	uint8_t umask; /* 0 for any */
	bool refused;  /* no counter can */
};

/* When the handler unmasks the local APIC's entry, which Intel masks at every interrupt. */
enum unmask_order {
	UNMASK_EARLY, /* first of all */
	UNMASK_MID,   /* just before the counters run again */
	UNMASK_LATE,  /* last of all */
	UNMASK_NEVER,
	UNMASK_UNTRIED, /* AMD should not mask it, and the first interrupt shows whether it does */
};

enum counter_erratum {
	COUNTER_SMT_LEAK = 1 << 0,          /* events 0xD0-0xD3 reach the sibling's counter */
	COUNTER_IRET_INSTRUCTIONS = 1 << 1, /* SRF7: far transfers count too many */
	COUNTER_IRET_BRANCHES = 1 << 2,
	COUNTER_NEEDS_PRIMING = 1 << 3, /* AAK100, AAP53, BD53 */
	COUNTER_FORCE_ABORT = 1 << 4,   /* some microcode takes counter 3 for TSX */
	COUNTER_INEXACT_INSTRUCTIONS = 1
	                               << 5, /* Intel's event lists tag INST_RETIRED with errata */
};

struct counter_model {
	const char *name;
	const enum model_name *models;
	uint32_t core_type; /* it tells a hybrid's cores apart, and finds those of an unknown model
	                     */
	bool small;         /* of the Atom line */
	enum unmask_order unmask;

	/* AMD: every generic event. Intel: those that replace an architectural event. */
	uint64_t hardware[HARDWARE_EVENTS];
	const struct cache_events *cache;
	const struct cache_events *offcore_cache; /* response masks, not selects */
	const struct placement_rule *placement;
	uint16_t offcore_events[OFFCORE_REGISTERS]; /* one for each response register */
	uint32_t offcore_msr;                       /* the first of those */
	bool offcore_by_counter;                    /* register n serves only counter n */
	bool has_frontend_msr;
	uint16_t smi_event;
	bool pairs_counters; /* AMD: event 0x003 takes an even counter and the next */

	uint8_t min_period;         /* 0: the usual */
	uint8_t precise_min_period; /* for event 0x01C0 */
	uint8_t precise_step;
	unsigned errata;
	const char *smt_leak_name, *inexact_instructions_name;
};

/* Neither returns NULL: an unknown core gets the architectural events.
 * `core_type` is CPUID 0x1A EAX. */
const struct counter_model *intel_counter_model(const struct cpu_model *cpu, uint32_t core_type);
const struct counter_model *amd_counter_model(const struct cpu_model *cpu);
