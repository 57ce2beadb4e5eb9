/* From `events=` to the PMUs and CPUs that each event runs on. */
#pragma once

#include "pmu/event.h"

#define EVENT_PLAN_MAX_OPEN 320 /* on one CPU; a socket's CHAs have up to 256 counters */

struct planned_event {
	const char *text; /* as the user wrote it */
	struct event *event;
};

struct open_plan {
	size_t count;
	struct planned_event events[EVENT_PLAN_MAX_OPEN];
};

/* The CPUs that have an event to run. Empty if the machine has no PMU at all. */
extern struct cpuset event_plan_cpus;

/* Reads the options, and tries every event on every CPU that it is meant for. */
bool event_plan_make(struct error *error);

/* For a machine with no PMU at all: why the first event's is absent. */
const char *event_plan_why_no_pmu(void);

/* Opens this CPU's events; on failure some may stay open. event_close_all() closes them. */
bool event_plan_open(unsigned cpu, struct open_plan *plan, struct error *error);
