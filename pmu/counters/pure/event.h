/* From an event as the user names it to what a core counter needs. */
#pragma once

#include "lib/error.h"
#include "pmu/counters/pure/caps.h"

#define COUNTER_MIN_PERIOD 2 /* a counter armed with one event left can miss its overflow */

struct counter_event {
	uint64_t config;   /* the select, without the ring, interrupt and enable bits */
	uint64_t counters; /* those that can count it */
	bool paired;       /* it takes the next counter too */
	bool offcore;      /* it needs `response` in an offcore response register */
	bool frontend;     /* it needs `response` in MSR_PEBS_FRONTEND */
	uint64_t response;
	uint32_t min_period, period_step;
};

/* These two take a config that event_route() has found in range. */
bool counter_event_hardware(const struct counter_caps *caps, uint64_t id,
                            struct counter_event *event, struct error *error);
bool counter_event_cache(const struct counter_caps *caps, uint64_t config,
                         struct counter_event *event, struct error *error);

/* `response` is perf's config1. Ring, interrupt and enable bits in `config` are ignored. */
bool counter_event_raw(const struct counter_caps *caps, uint64_t config, uint64_t response,
                       struct counter_event *event, struct error *error);

/* Whichever of the three the route calls for. */
bool counter_event_encode(const struct counter_caps *caps, const struct event_route *route,
                          uint64_t response, struct counter_event *event, struct error *error);
