/* From an event with :p, :pp or :ppp to the event and the counters that can record it. */
#pragma once

#include "pmu/counters/pure/event.h"
#include "pmu/pebs/pure/caps.h"

#define PEBS_LEAST_LATENCY 3
#define PDIST_LEAST_PERIOD 128

struct pebs_event {
	struct counter_event code;
	enum pebs_memory memory;
	uint64_t period;
	uint16_t latency_threshold; /* 0 unless it is load latency */
	uint64_t groups;            /* PEBS_GROUP_*; 0 for a basic record */
};

/* Whether the event needs PEBS, even if it has no modifier. */
bool pebs_is_wanted(const struct pebs_caps *caps, const struct event_attr *attr,
                    const struct event_route *route);

bool pebs_event_encode(const struct pebs_caps *caps, const struct counter_caps *counters,
                       const struct event_attr *attr, const struct event_route *route,
                       struct pebs_event *event, struct error *error);

/* Events from the counter's wrap to the one that is recorded: 1, or 0 with PDist. */
static inline unsigned pebs_arming_events(const struct pebs_caps *caps, unsigned counter)
{
	return !(caps->model->has_pdist && (caps->least_skid & BIT(counter)));
}

/* The groups as CFG_C takes them. */
uint64_t pebs_architectural_groups(uint64_t groups);
