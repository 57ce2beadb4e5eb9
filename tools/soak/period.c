#include "tools/soak/period.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#define LEAST_INTERVALS 3
#define TOLERANCE 0.04   /* of the period */
#define MOST_PERIODS 8   /* in an interval that is judged: a longer one fits any period */
#define LEAST_SHARE 0.8  /* of those, which must be whole numbers of periods */
#define MOST_DIVISIONS 3 /* the commonest interval may be this many periods */

static int compare(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* The middle of the largest group of sorted intervals that are alike; 0 if none is large enough. */
static double commonest(const double *intervals, size_t count)
{
	size_t most = LEAST_INTERVALS - 1;
	double middle = 0;

	for (size_t first = 0, last = 0; last < count; last++) {
		while (intervals[first] * (1 + TOLERANCE) < intervals[last])
			first++;
		if (last + 1 - first > most) {
			most = last + 1 - first;
			middle = intervals[(first + last) / 2];
		}
	}
	return middle;
}

/* The guess, made exact by the intervals that fit it; 0 if too few do. */
static double fit(const double *intervals, size_t count, double guess)
{
	double time = 0, periods = 0, fitting = 0, judged = 0;

	for (size_t i = 0; i < count && intervals[i] < (MOST_PERIODS + 0.5) * guess; i++) {
		const double whole = round(intervals[i] / guess);

		judged++;
		if (whole < 1 || fabs(intervals[i] - whole * guess) > TOLERANCE * guess)
			continue;
		fitting++;
		time += intervals[i];
		periods += whole;
	}
	return fitting >= LEAST_INTERVALS && fitting >= LEAST_SHARE * judged ? time / periods : 0;
}

double period_of(const double *times, size_t count)
{
	if (count <= LEAST_INTERVALS)
		return 0;

	g_autofree double *intervals = g_new(double, count - 1);
	double period = 0;

	for (size_t i = 1; i < count; i++)
		intervals[i - 1] = times[i] - times[i - 1];
	qsort(intervals, count - 1, sizeof(*intervals), compare);

	const double common = commonest(intervals, count - 1);

	for (int division = 1; common > 0 && period <= 0 && division <= MOST_DIVISIONS; division++)
		period = fit(intervals, count - 1, common / division);
	return period;
}
