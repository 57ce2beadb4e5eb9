/* Between the files of the uncore driver. */
#pragma once

#include "pmu/uncore/uncore.h"

struct uncore_event {
	struct event event;
	struct uncore_set *set;
	unsigned counter;
	struct uncore_setting setting;
	uint64_t last, last_tsc; /* the latest reading */
};

static inline struct uncore_event *uncore_event_of(struct event *event)
{
	return CONTAINER_OF(event, struct uncore_event, event);
}

extern const struct pmu_ops uncore_ops;

/* Turns the box of this CPU's domain off and zeroes it. */
void uncore_reset_box(const struct uncore_box *box);
