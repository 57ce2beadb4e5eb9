/* From an attr to an uncore counter's registers, and from its readings to a 64-bit total. */
#pragma once

#include "pmu/uncore/pure/type.h"

struct uncore_setting {
	uint64_t running, stopped; /* values of the select */
	uint64_t filter;
	bool first_counter_only;
};

bool uncore_encode(const struct uncore_type *type, const struct event_attr *attr,
                   struct uncore_setting *setting, struct error *error);

/* One of the `free` counters, or UNCORE_MAX_COUNTERS if none will do. */
unsigned uncore_place(const struct uncore_type *type, const struct uncore_setting *setting,
                      uint64_t free);

/* The config of an event that the type knows. `channel` is 0 unless type->channels is over 1. */
uint64_t uncore_known_config(const struct uncore_type *type, enum uncore_meaning meaning,
                             unsigned channel);

struct uncore_step {
	uint64_t events;
	bool lower_bound; /* the counter had saturated */
	bool rewind;      /* it is past half way to saturating: write 0 to it */
};

/* What happened between two readings, which must be less than one wrap apart. */
struct uncore_step uncore_step(const struct uncore_type *type, uint64_t before, uint64_t after);
