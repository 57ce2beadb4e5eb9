/* The generic cache events of Intel's cores: selects, and offcore response masks. */
#pragma once

#include "pmu/counters/pure/model.h"

extern const struct cache_events core2_cache, haswell_cache, skylake_cache, golden_cove_cache;
extern const struct cache_events goldmont_cache, gracemont_cache;

extern const struct cache_events haswell_offcore, skylake_offcore, sapphire_rapids_offcore;
extern const struct cache_events alder_lake_offcore, gracemont_offcore;
