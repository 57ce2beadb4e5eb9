/* AMD's northbridge or Data Fabric, L2 or L3, and memory-controller (UMC) counters. */
#pragma once

#include "pmu/uncore/pure/type.h"

/* What CPUID gives for one CPU's node and cache. */
struct amd_uncore_counts {
	unsigned fabric, cache;
	unsigned umc; /* for all of the node's controllers together */
	uint32_t umc_mask;
};

struct amd_uncore_counts amd_uncore_counts(const struct cpuid_source *source);
struct uncore_caps amd_uncore_caps(const struct cpuid_source *source);
