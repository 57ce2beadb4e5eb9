/*
 * Events: open, start, stop, read, close. An event belongs to one CPU; from any other, these
 * calls go over to it. One CPU at a time may open or close.
 */
#pragma once

#include "nmi/nmi.h"
#include "pmu/pmu.h"
#include "pmu/pure/period.h"
#include "pmu/ring.h"

#define EVENT_DEFAULT_RING_SLOTS 1024

/*
 * Throttling: after this many interrupts in quick succession an event stops, until event_poll().
 * So the interrupted code gets on whatever the period is, and however slow an interrupt is.
 */
#define EVENT_BURST 2048

/* In TSC ticks, 0.2 to 1 ms an interrupt: none is so slow, so the code in between got on. */
#define EVENT_UNHURRIED_BURST (EVENT_BURST * BIT(20))

enum event_state {
	EVENT_OFF,
	EVENT_RUNNING,
	EVENT_STOPPING,
	EVENT_THROTTLED, /* its handler has stopped it */
};

/* Checks may read it. Only pmu/ writes to it. What a handler needs comes first. */
struct event {
	struct period period; /* period.total is the count */
	struct ring ring;     /* for_each_sample(sample, &event->ring) */
	unsigned burst_left;  /* 1 unless it runs */
	enum event_state state;
	uint64_t burst_began;
	uint64_t throttled; /* times that it was */
	uint64_t discarded; /* samples that a software filter or an erratum removed */

	bool sampling;
	bool lower_bound; /* its counter saturated, so the total is too low */
	size_t sample_words;

	struct event_attr attr;
	struct event_route route;
	struct pmu *pmu;
	unsigned cpu;
	struct event *leader; /* itself, if it leads or is alone */
	struct event *next_in_group;
	struct event *next_open;
};

#define for_each_in_group(name, leader) \
	for (struct event * (name) = (leader); (name); (name) = (name)->next_in_group)

/* The PMU that would take the event on this CPU, or NULL with the reason. */
struct pmu *event_find_pmu(const struct event_attr *attr, unsigned cpu, struct error *error);

/* The event starts off. With a leader, which must be off, it joins that group. NULL if refused. */
struct event *event_open(const struct event_attr *attr, unsigned cpu, struct event *leader,
                         struct error *error);

/* These act on the event's whole group. Counts and periods carry on from one start to the next. */
void event_start(struct event *event);
void event_stop(struct event *event);
void event_close(struct event *event);

/*
 * Says that the interrupted code has got on: begins a new burst, and restarts what was
 * throttled.
 */
void event_poll(struct event *event);

uint64_t event_read(struct event *event);

/* Zeroes the totals of a group that is off. */
void event_reset(struct event *event);

/* The sampled instruction if the hardware gave it, and then true; else the interrupted RIP. */
bool event_sample_ip(const struct event *event, const struct sample *sample, uint64_t *ip);

/* Closes whatever a test left open. */
void event_close_all(void);

ALWAYS_INLINE void event_begin_burst(struct event *event)
{
	event->burst_began = tsc_now();
	ONCE(event->burst_left) = event->attr.burst ?: EVENT_BURST;
}

/*
 * For a handler, at each overflow, whether or not it gave a sample. If this is false the event is
 * being stopped or has just been throttled: turn its counter off instead of re-arming it.
 */
ALWAYS_INLINE bool event_may_rearm(struct event *event)
{
	event->burst_left--;
	if (likely(event->burst_left))
		return true;
	event->burst_left = 1;
	if (event->state != EVENT_RUNNING)
		return false;
	if (tsc_now() - event->burst_began > EVENT_UNHURRIED_BURST) {
		event_begin_burst(event);
		return true;
	}
	event->state = EVENT_THROTTLED;
	event->throttled++;
	return false;
}

/* For a handler: a slot with its time and interrupted RIP filled in, or NULL if the ring is full.
 */
ALWAYS_INLINE struct sample *event_begin_sample(struct event *event,
                                                const struct interrupt_line *line,
                                                const struct iret_frame *interrupted)
{
	struct sample *sample = ring_claim(&event->ring);

	if (likely(sample)) {
		sample->tsc = THIS_CPU(*line).entry_tsc;
		sample->ip = interrupted->rip;
	}
	return sample;
}
