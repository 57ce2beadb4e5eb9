/* The kinds of core in a dump, in the order in which they first appear. */
#pragma once

#include "pmu/counters/pure/caps.h"
#include "tools/cpu/dump.h"

#define MAX_CORE_TYPES 8

struct core_type {
	struct cpuid_source first_cpu;
	struct counter_caps caps;
	unsigned cpus;
};

struct core_types {
	unsigned count;
	struct core_type at[MAX_CORE_TYPES];
};

/* Dies past the limit. */
struct core_types core_types_of(const struct cpuid_dump *dump);
