/* What the samples of `events=` are turned into. Each reporter sees the events that it asks for. */
#pragma once

#include "lib/record.h"
#include "profile/event_plan.h"

struct sample_reporter {
	/*
	 * Its state for the event, from test_memory(); or NULL if it has nothing to say about
	 * it.
	 */
	void *(*begin)(const struct event *event);
	/* Optional, like the two below. The event is running, so be quick and print nothing. */
	void (*add)(void *state, const struct event *event, const struct sample *sample);
	/* With raw=on, after the run: adds columns to the sample's row. */
	void (*print)(void *state, const struct event *event, const struct sample *sample,
	              struct record *row);
	/* After the run: sends its own rows. */
	void (*end)(void *state, const struct planned_event *planned);
};

/* `SAMPLE_REPORTER(1, profile, .begin = begin);` The digit orders them. */
#define SAMPLE_REPORTER(order, name, ...)                                   \
	static const struct sample_reporter name##_reporter __attribute__(( \
	        used, aligned(8), section(".sample_reporters." #order #name))) = {__VA_ARGS__}

/* Begins a row with the columns `event`, `pmu` and `cpu`. */
struct record *event_row(const char *table, const struct planned_event *planned);

/* With raw=on, puts the function that holds the address in the `symbols` table. */
void report_symbol_later(uint64_t address);
