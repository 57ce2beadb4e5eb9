/* Takes one event's samples from its ring to the reporters, and to the log with raw=on. */
#pragma once

#include "profile/sample_reporter.h"

#define MAX_SAMPLE_REPORTERS 8

struct sample_sink {
	struct planned_event planned;
	void *states[MAX_SAMPLE_REPORTERS];
	uint64_t adders; /* the reporters that see each sample, a bit for each */
	uint64_t samples;
	char *kept; /* printing waits until the run is over */
	size_t kept_count, kept_limit;
};

void sample_sink_open(struct sample_sink *sink, const struct planned_event *planned,
                      size_t raw_limit);
void sample_sink_drain(struct sample_sink *sink);
void sample_sink_report(struct sample_sink *sink);

/* The `symbols` table, once all sinks have reported. */
void sample_sink_report_symbols(void);
