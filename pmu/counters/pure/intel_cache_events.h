/* The generic cache events of Intel's cores: selects, and offcore response masks. */
#pragma once

#include "pmu/counters/pure/model.h"

extern const struct cache_events core2_cache, haswell_cache, skylake_cache, golden_cove_cache;
extern const struct cache_events goldmont_cache, gracemont_cache;

extern const struct cache_events haswell_offcore, skylake_offcore, ice_lake_server_offcore;
extern const struct cache_events sapphire_rapids_offcore, arctic_wolf_offcore;

/* Most later cores differ only in two masks of responses. Bit 0 asks for reads, bit 1 for writes.
 */
#define LLC_RESPONSES(any, miss)                                                         \
	(&(const struct cache_events){{[CACHE_LL][CACHE_READ] = {(any) | 1, (miss) | 1}, \
	                               [CACHE_LL][CACHE_WRITE] = {(any) | 2, (miss) | 2}}})
#define LLC_MISSES(miss) LLC_RESPONSES(0x10000, miss)
