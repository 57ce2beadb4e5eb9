/*
 * What a counter's sample can hold beyond its time and address, such as branch records. Each kind
 * is declared in its own folder, and the counter driver knows none by name.
 */
#pragma once

#include "pmu/counters/counters.h"

/* The counters' source of interrupts. */
struct counter_source {
	struct nmi_source source;
	nmi_poll *serve; /* the handler proper, which a payload's `around` must call */
};

/* All run on the event's CPU. An event has one kind at most. */
struct counter_payload {
	bool (*wanted)(const struct event_attr *attr);
	/*
	 * Before the event has its counter and its period, so it may narrow `code`. It sets
	 * event.sample_words, and `capture`: NMI_CODE that fills those words at an overflow, before
	 * the status is cleared.
	 */
	bool (*open)(struct counter *counter, struct error *error);
	void (*close)(struct counter *counter);
	void (*start)(struct counter *counter); /* it is loaded, and not yet enabled */
	void (*stop)(struct counter *counter);  /* it is disabled, and booked */

	/* Optional, and NMI_CODE: takes the handler's place while such an event is open. */
	nmi_poll *around;
	/* Optional. The bits of the global status that each interrupt sets for this kind. */
	uint64_t (*frozen_status)(void);

	struct counter_payload *next;
};

/* From a driver's `publish`. */
void counter_add_payload(struct counter_payload *payload);

/*
 * Hardware that writes records and reloads the counter by itself. Such a counter raises no
 * interrupt of its own and is never re-armed, and the recorder books its total.
 */
struct counter_recorder {
	bool (*wanted)(const struct event *event);
	/* Sets `code`, `recording`, the period in the attr, and the words that end each sample. */
	bool (*open)(struct counter *counter, struct error *error);
	void (*close)(struct counter *counter);
	void (*start)(struct counter *counter); /* it is loaded, and not yet enabled */
	void (*stop)(struct counter *counter);  /* it is disabled */
	uint64_t (*read)(struct counter *counter);
	void (*serve)(void); /* NMI_CODE, for all its counters, with every counter paused */
};

/* For this CPU, from a probe. `status` is the bit of the global status that calls for `serve`. */
void counters_set_recorder(const struct counter_recorder *recorder, uint64_t status);
