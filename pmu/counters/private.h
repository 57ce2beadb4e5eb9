/* Between the files of the counter driver. */
#pragma once

#include "pmu/counters/payload.h"

struct counter_driver {
	struct counter_source line;
	/*
	 * The handler reads these and never writes them, so code that it interrupts can change one
	 * and then bring the register into line. It only settles UNMASK_UNTRIED.
	 */
	uint64_t enabled;                /* the global control */
	struct counter *lone;            /* the only one that samples, for the short path */
	uint64_t lone_status;            /* the bits that its overflow sets */
	uint32_t control_msr, clear_msr; /* of the caps, here to share the handler's cache line */
	uint32_t lvt;
	enum unmask_order unmask;
	uint64_t sampling; /* the counters that the handler serves */

	const struct counter_recorder *recorder;
	uint64_t recorder_status;
	bool freezes; /* see counters_set_freeze() */
	struct counter *holders[COUNTER_NUMBERS];
	struct counter *extra_holders[OFFCORE_REGISTERS + 1]; /* the last has MSR_PEBS_FRONTEND */
	uint64_t fixed_control;
	uint64_t firmware_enabled, firmware_fixed_control;
	struct counter_unit unit;
} __attribute__((aligned(64)));

extern struct counter_driver counter_driver; /* per CPU */

static inline struct counter_driver *this_driver(void)
{
	return THIS_CPU_POINTER(counter_driver);
}

ALWAYS_INLINE struct counter *own_counter(struct event *event)
{
	return CONTAINER_OF(event, struct counter, event);
}

/* Fills in the survey and the usable counters, and leaves those off. NULL, or why there are none.
 */
const char *counters_survey(struct counter_driver *driver);

bool counter_open(struct event *event, struct error *error);
void counter_close(struct event *event);
void counter_start(struct event *leader);
void counter_stop(struct event *leader);
uint64_t counter_read(struct event *event);
void counter_poll(struct event *event);

/* Hands these counters to the handler, and takes all others from it. */
void counters_set_sampling(struct counter_driver *driver, uint64_t counters);

ALWAYS_INLINE bool reloads_itself(const struct counter *counter)
{
	return counter->recording;
}

ALWAYS_INLINE uint64_t counter_unbooked(const struct counter *counter, uint64_t value)
{
	return (value - counter->booked) & counter->value_mask;
}

static inline void counter_book(struct counter *counter, uint64_t value)
{
	period_book(&counter->event.period, counter_unbooked(counter, value));
	counter->booked = value;
}

/* Loads the counter so that it overflows after that many events. */
ALWAYS_INLINE void counter_arm(struct counter *counter, uint64_t events)
{
	counter->booked = -events & counter->value_mask;
	wrmsr(counter->value_msr, counter->booked);
}

/* The odd counter of a pair holds the bits above the even one's. */
ALWAYS_INLINE void counter_load_pair(const struct counter *counter)
{
	if (counter->code.paired)
		wrmsr(counter->value_msr + 2, counter->event.sampling ? AMD_MERGE_PRELOAD : 0);
}
