/* The machine that event names are meant for, and what they mean on each of its PMUs. */
#pragma once

#include "lib/error.h"
#include "pmu/pure/event_spec.h"
#include "tools/cpu/core_types.h"
#include "tools/events/code.h"
#include "tools/events/perf_table.h"

/* One core PMU. */
struct event_core {
	const char *pmu;          /* as the kernel will name it */
	const char *unit;         /* as perf's table of a hybrid part does */
	const char *pfm_table;    /* NULL if libpfm4 has none */
	bool pfm_detects;         /* libpfm4 is to choose the table */
	struct counter_caps caps; /* `model` is NULL if they are not known */
};

struct event_machine {
	const char *name;
	const struct perf_table *table; /* NULL if there is none */
	const CpuidDump *dump;          /* likewise */
	unsigned core_count;
	struct event_core cores[MAX_CORE_TYPES];
};

/* A profile, a dump or a log. Dies if it is none of them. */
struct event_machine event_machine_named(const char *name);
struct event_machine event_machine_here(void);

/* For TABLE::NAME, where the table is perf's or libpfm4's. Dies if neither has it. */
struct event_machine event_machine_of_table(const char *table, const char *pmu);

/* Whether the table's core event is one of this core's. */
bool event_core_has(const struct event_core *core, const struct perf_event *event);

/* Whether the core can count it, as far as its CPUID tells. */
bool event_core_takes(const struct event_core *core, const struct event_code *code,
                      struct error *error);

/* Likewise for an uncore event of the table. */
bool event_machine_takes_uncore(const struct event_machine *machine, const struct perf_event *event,
                                struct error *error);

/* Whether some core counts the generic event. */
bool event_machine_has_generic(const struct event_machine *machine, const struct event_attr *attr);

/* NULL if the machine is not known to have such a PMU. */
const struct event_format *event_machine_uncore_terms(const struct event_machine *machine,
                                                      const char *pmu);

/* Whether the name, as a user may write it, means PMUs of that kind: cha_3 is an uncore_cha. */
bool event_pmu_is_kind(const char *name, const char *kind);

struct event_code event_code_of(const struct perf_event *event);
