/*
 * How often a soak stops to print, and how much. Printing is time not watched, a serial line is
 * slow, and a week's log must stay under 100 MB. Times are in microseconds.
 */
#pragma once

#include "lib/bits.h"

/* The most that each takes in the log. */
#define PACE_BEAT_BYTES 400     /* what every stop prints: progress, and a row of the timeline */
#define PACE_ROW_BYTES 400      /* an outlier */
#define PACE_INTERIM_BYTES 2400 /* one CPU's figures so far, with their histogram */

struct pace_amount {
	uint64_t rows, interims;
};

struct soak_pace {
	uint64_t duration, interval;
	unsigned cpus;
	struct pace_amount printed;
	uint64_t last_time, last_bytes; /* of the latest stop */
};

/* How long to watch before the next stop. */
uint64_t pace_stretch(const struct soak_pace *pace, uint64_t elapsed);

/* What this stop may print. `new_worst` adds a CPU's figures, which then should not wait. */
struct pace_amount pace_allowance(const struct soak_pace *pace, uint64_t elapsed, bool new_worst);

void pace_printed(struct soak_pace *pace, struct pace_amount amount, uint64_t time);
