/*
 * The period machine: one sample every `length` events, for any length up to 2^63 - 1, from a
 * counter that can be armed only within its limits. A handler calls book, due and next, in turn.
 */
#pragma once

#include "lib/error.h"

#define PERIOD_INLINE static inline __attribute__((always_inline))

struct period_limits {
	uint64_t min, max;
	uint64_t step; /* a power of two that divides both */
};

struct period {
	uint64_t total; /* every event booked */
	uint64_t length;
	int64_t spare;  /* the events that the period has left, less limits.min */
	uint64_t armed; /* what period_next() last chose */
	struct period_limits limits;
};

/*
 * Rounds the length down to the step, and refuses one outside the range. `pmu` is for the
 * message.
 */
bool period_init(struct period *period, struct period_limits limits, uint64_t length,
                 const char *pmu, struct error *error);

/* For an event that only counts: the longest period. */
void period_init_counting(struct period *period, struct period_limits limits);

PERIOD_INLINE void period_book(struct period *period, uint64_t events)
{
	period->total += events;
	period->spare -= (int64_t)events;
}

/* A sample is due once less than the shortest arming is left. The next period then begins. */
PERIOD_INLINE bool period_due(struct period *period)
{
	if (period->spare >= 0)
		return false;
	period->spare += (int64_t)period->length;
	/* A whole period or more behind: start afresh instead of catching up. */
	if (__builtin_expect(period->spare < 0, 0) && period->spare <= -(int64_t)period->limits.min)
		period->spare = (int64_t)(period->length - period->limits.min);
	return true;
}

/* Whether every period is armed in one piece, with no rounding. */
PERIOD_INLINE bool period_is_simple(const struct period *period)
{
	return period->length <= period->limits.max && period->limits.step == 1;
}

/*
 * What to arm the counter with. Of a long period the short piece comes next to last, so that the
 * sample does not land in the handler that armed it.
 */
PERIOD_INLINE uint64_t period_next(struct period *period)
{
	const struct period_limits *limits = &period->limits;
	uint64_t piece = limits->min + (period->spare > 0 ? (uint64_t)period->spare : 0);

	if (__builtin_expect(piece > limits->max, 0))
		piece = min_u64(max_u64(piece - limits->max, limits->min), limits->max);
	period->armed = align_down(piece, limits->step);
	return period->armed;
}

/*
 * The short cut for a counter that stops at exactly what it was armed with. If that was the whole
 * period, this books it and returns true: a sample is due, and the next arming is the same.
 */
PERIOD_INLINE bool period_repeat(struct period *period)
{
	if (period->armed != period->length)
		return false;
	period->total += period->length;
	return true;
}

/*
 * The short cut for a simple period and a counter that has run past what it was armed with. If the
 * events leave the shortest arming of the next period, this books them and gives the next arming: a
 * sample is due. Else it changes nothing, and returns false.
 */
PERIOD_INLINE bool period_roll_over(struct period *period, uint64_t events, uint64_t *next)
{
	const int64_t spare = period->spare - (int64_t)events + (int64_t)period->length;

	if (__builtin_expect(spare < 0, 0))
		return false;
	period->total += events;
	period->spare = spare;
	*next = period->limits.min + (uint64_t)spare;
	return true;
}
