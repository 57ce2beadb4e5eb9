/* The event tables of Linux's perf (tools/perf/pmu-events): a folder of JSON for each CPU. */
#pragma once

#include <glib.h>

#include "lib/cpuid.h"

struct perf_event {
	const char *name, *about;
	const char *pmu; /* in perf's spelling: cpu, cpu_atom, amd_l3, uncore_cha and so on */
	bool is_core, deprecated;
	bool precise;      /* PEBS can record it. Newer tables leave that out */
	uint64_t counters; /* the general counters that can count it; 0 if all can */

	uint64_t config, config1; /* a core event's */
	uint32_t msr;             /* the register that takes config1 */
	const char *terms;        /* an uncore event's, since each PMU lays them out its own way */
};

struct perf_table {
	char *name;     /* such as "skylake" */
	GArray *events; /* struct perf_event, by name */
};

/* The folder that --event-tables names, or NULL for the one that comes with the program. */
extern char *perf_tables_flag;

#define EVENT_TABLES_FLAG                                      \
	TEXT_FLAG("event-tables", &perf_tables_flag, "FOLDER", \
	          "a newer Linux's source, or its tools/perf/pmu-events")

/* Both are NULL if there is none, and die on a damaged one. A table lasts to the program's end. */
const struct perf_table *perf_table_of(const struct cpu_model *cpu);
const struct perf_table *perf_table_named(const char *name);

bool perf_tables_exist(void);

/* Why one of those found nothing, and what to do. */
const char *perf_table_why_absent(void);
