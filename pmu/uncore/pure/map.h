/* From what each CPU reaches to the machine's uncore PMUs, named and numbered as Linux does. */
#pragma once

#include "lib/cpuset.h"
#include "pmu/uncore/pure/type.h"

struct uncore_cpu {
	struct topology place;
	struct uncore_caps caps; /* no banks for a CPU that is offline */
};

struct uncore_layout {
	char name[EVENT_NAME_SIZE];
	struct uncore_box box;
	unsigned channel;      /* in a grouped PMU: the box's bit in its node's mask */
	struct cpuset cpus;    /* those that reach it */
	struct cpuset cpumask; /* the first of each domain */
};

/* `cpus` is indexed by CPU number. Calls `visit` once for each PMU. */
void uncore_map(const struct uncore_cpu *cpus, unsigned count,
                void (*visit)(const struct uncore_layout *layout, void *context), void *context);
