/* Counting the known uncore events, machine-wide, over some work and then over an idle time. */
#pragma once

#include "kernel/counting.h"
#include "pmu/uncore/uncore.h"

/* For a test's `.needs`. */
const char *has_memory_events(void);

/* Whether the test may call the set's owner. */
bool uncore_set_is_usable(const struct uncore_set *set);

static inline const struct uncore_type *uncore_type_of(const struct uncore_set *set)
{
	return set->pmu->box.type;
}

static inline unsigned uncore_width(const struct uncore_set *set)
{
	return uncore_type_of(set)->width;
}

static inline bool uncore_sees_memory(const struct uncore_type *type)
{
	return type->events[UNCORE_READS].exists || type->events[UNCORE_TRANSFERS].exists;
}

/* For open_or_fail(). More fields may follow: `UNCORE_ATTR(set, config, .poll_always = true)`. */
#define UNCORE_ATTR(set, ...) \
	(&(struct event_attr){.type = (set)->pmu->pmu.id, .config = __VA_ARGS__})

/* Of one set, or of one of the channels that its event codes tell apart. */
struct uncore_reading {
	const struct uncore_set *set;
	unsigned channel;
	uint64_t busy[UNCORE_MEANINGS], idle[UNCORE_MEANINGS];
	uint64_t busy_ticks, idle_ticks; /* equal, but that idling lasts at most a second */
	struct event *group;
	bool done;
};

struct uncore_meter {
	size_t count;
	struct uncore_reading *readings;
	uint64_t own_event; /* if not 0, it is counted instead of the known ones, as
	                       UNCORE_TRANSFERS */
};

#define for_each_reading(name, meter)                            \
	for (struct uncore_reading * (name) = (meter)->readings; \
	     (name) < (meter)->readings + (meter)->count; (name)++)

/* Covers the usable sets of the types that `wanted` accepts. It lasts until the test ends. */
struct uncore_meter uncore_meter_make(bool (*wanted)(const struct uncore_type *type));

struct uncore_work {
	unsigned cpu;
	void (*prepare)(void *context); /* optional, and not counted */
	void (*run)(void *context);
	void *context;
};

/* The work is repeated if the channels need more counters than a set has. */
void uncore_meter_run(struct uncore_meter *meter, const struct uncore_work *work);

/* The online CPUs of a NUMA node. */
struct cpuset cpus_of_node(uint64_t node);

/* The first of these that the test may use, or MAX_CPUS. */
unsigned first_usable_cpu(const struct cpuset *cpus);
