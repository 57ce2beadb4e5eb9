/* This CPU's APIC timer, taken from the watchdog, to raise VECTOR_TIMED at a TSC deadline. */
#pragma once

#include "kernel/experiment.h"

struct deadline_timer {
	bool by_deadline; /* TSC-deadline mode; else a one-shot count */
	uint64_t lead;    /* a deadline nearer than this may pass while it is being armed */
};

/* NULL if the timer can be used. */
const char *deadline_timer_why_not(void);

struct deadline_timer deadline_timer_open(void);

/*
 * Returns the deadline that was armed, which a one-shot count rounds. The interrupt comes at once
 * for one that has passed, and early for one that a 32-bit count cannot reach.
 */
uint64_t deadline_timer_arm(const struct deadline_timer *timer, uint64_t deadline);

/* "tsc-deadline" or "one-shot". */
const char *deadline_timer_mode(const struct deadline_timer *timer);

/* A measurement from the deadline to the handler, with waits of up to `longest_wait` ticks. */
struct series deadline_timer_series(const struct deadline_timer *timer, const char *name,
                                    uint64_t longest_wait);
