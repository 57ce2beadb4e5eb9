/* From `events=` to the PMUs and CPUs that each event runs on. */
#pragma once

#include "pmu/event.h"

#define EVENT_PLAN_MAX_OPEN 320 /* on one CPU; a socket's CHAs have up to 256 counters */

struct planned_event {
	const char *text, *written; /* as in struct event_spec */
	struct event *event;
};

struct open_plan {
	size_t count;
	struct planned_event events[EVENT_PLAN_MAX_OPEN];
};

/* The CPUs that have an event to run. Empty if the machine has no PMU at all. */
extern struct cpuset event_plan_cpus;

/* Whether one of the events samples. */
extern bool event_plan_samples;

/*
 * Reads the options, and tries every event on every CPU that it is meant for. For benchmarks,
 * events that only count may take several passes, and shared counters are read from every CPU.
 */
bool event_plan_make(bool for_benchmarks, struct error *error);

/* For a machine with no PMU at all: why the first event's is absent. */
const char *event_plan_why_no_pmu(void);

/* Opens this CPU's events; on failure some may stay open. event_close_all() closes them. */
bool event_plan_open(unsigned cpu, struct open_plan *plan, struct error *error);

/* Opens as many groups as fit, from the event at *next on, which starts as 0, and steps past them.
 */
bool event_plan_open_pass(unsigned cpu, size_t *next, struct open_plan *plan, struct error *error);
bool event_plan_has_pass(size_t next);

/* The ring and the burst of sampling events that are opened from now on; 0 for the default. */
void event_plan_set_ring_slots(size_t slots);

void event_plan_each_group(const struct open_plan *plan, void (*action)(struct event *leader));
