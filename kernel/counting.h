/* Events and core counters for tests. What these open is closed when the test ends. */
#pragma once

#include "pmu/counters/counters.h"

#define COUNTING_RUNS 5

/* For `.needs`. */
const char *has_counters(void);
const char *has_intel_counters(void);
const char *has_counter_status(void);

/*
 * The attr says everything about an event, and event_open() opens it. These only turn a refusal
 * into a verdict. With the first two the test fails, with the reason.
 */
struct event *open_or_fail(const struct event_attr *attr, unsigned cpu, struct event *leader);
struct event *open_here(struct event_attr attr);

/* On this CPU. A test that is refused its event is skipped, with the reason. */
struct event *open_or_skip(const struct event_attr *attr, struct event *leader);
struct event *open_hardware(enum hardware_event id, uint64_t period, struct event *leader);

/* A counting event on that very counter, or NULL if the counter cannot count it. */
struct event *open_on_counter(enum hardware_event id, unsigned number);

/* Calls the function for each counter that can count instructions or cycles, opened for that. */
void on_each_counter(void (*check)(struct counter *counter));

/* What the event counts from its start to its stop round one call. */
uint64_t count_call(struct event *event, void (*work)(uint64_t turns), uint64_t turns);

/*
 * What it counts for those turns alone. A run of one turn cancels the start and the stop, and
 * taking the least of several runs leaves out interrupts and SMIs.
 */
uint64_t count_turns(struct event *event, void (*work)(uint64_t turns), uint64_t turns);

/* "counter 3", "fixed counter 1". */
struct counter_name {
	char text[32];
};

struct counter_name counter_name(unsigned number);
