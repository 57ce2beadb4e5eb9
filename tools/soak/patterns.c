/* Grouping a soak's outliers: by cause and CPU, by length if that shows a period, and then across
 * CPUs. */
#include <math.h>
#include <stdlib.h>

#include "tools/soak/period.h"
#include "tools/soak/soak.h"

#define OTHER_LENGTH 1.5 /* a step of this ratio parts two sources of one cause */
#define SAME_PERIOD 0.02
#define MOST_PERIODIC 64 /* patterns; any more count as irregular */

static int order(double a, double b)
{
	return (a > b) - (a < b);
}

static int by_cause_cpu_and_length(const void *left, const void *right)
{
	const struct soak_outlier *a = left, *b = right;

	return order(a->cause, b->cause) ?: order(a->cpu, b->cpu) ?: order(a->length, b->length);
}

static int by_value(const void *left, const void *right)
{
	return order(*(const double *)left, *(const double *)right);
}

static int worst_first(const void *left, const void *right)
{
	return order(((const struct pattern *)right)->worst, ((const struct pattern *)left)->worst);
}

struct rhythm {
	double period; /* 0 if there is none */
	double span;   /* from the first to the last */
	double jitter; /* how far the steps lie from whole periods, in all */
};

/* Of the outliers' starts, or of their ends. */
static struct rhythm rhythm_at(const struct soak_outlier *outliers, size_t count, bool ends)
{
	g_autofree double *times = g_new(double, count);

	for (size_t i = 0; i < count; i++)
		times[i] = outliers[i].at + (ends ? outliers[i].length : 0);
	qsort(times, count, sizeof(*times), by_value);

	struct rhythm rhythm = {period_of(times, count), times[count - 1] - times[0], 0};

	if (rhythm.period <= 0)
		rhythm.jitter = INFINITY;
	for (size_t i = 1; rhythm.period > 0 && i < count; i++)
		rhythm.jitter += fabs(remainder(times[i] - times[i - 1], rhythm.period));
	return rhythm;
}

/* The outliers are of one cause and CPU, the shortest first. */
static struct pattern describe(const struct soak_outlier *outliers, size_t count)
{
	/* A timer's value begins at its deadline, which falls anywhere in the stall. */
	const struct rhythm starts = rhythm_at(outliers, count, false);
	const struct rhythm ends = rhythm_at(outliers, count, true);
	const struct rhythm sharper = starts.jitter < ends.jitter ? starts : ends;
	struct pattern pattern = {.cause = outliers->cause,
	                          .count = count,
	                          .length = outliers[count / 2].length,
	                          .worst = outliers[count - 1].length};

	pattern.period = sharper.period;
	if (count > 1)
		pattern.mean_interval = sharper.span / (double)(count - 1);
	cpuset_add(&pattern.cpus, outliers->cpu);
	return pattern;
}

static void merge(struct pattern *into, const struct pattern *other)
{
	const unsigned cpu = cpuset_next(&other->cpus, 0);

	if (other->count * cpuset_count(&into->cpus) > into->count) {
		into->length = other->length;
		into->mean_interval = other->mean_interval;
	}
	into->count += other->count;
	into->worst = fmax(into->worst, other->worst);
	cpuset_add(&into->cpus, cpu);
}

static void add(GArray *patterns, struct pattern pattern)
{
	if (patterns->len >= MOST_PERIODIC)
		pattern.period = 0;
	for (unsigned i = 0; i < patterns->len; i++) {
		struct pattern *known = &g_array_index(patterns, struct pattern, i);

		if (known->cause == pattern.cause &&
		    fabs(known->period - pattern.period) <= SAME_PERIOD * known->period) {
			merge(known, &pattern);
			return;
		}
	}
	g_array_append_val(patterns, pattern);
}

/* Takes out each periodic group of like length, and returns how many outliers are left. */
static size_t add_periodic_groups(GArray *patterns, struct soak_outlier *outliers, size_t count)
{
	size_t left = 0;

	for (size_t first = 0, next = 1; first < count; first = next++) {
		while (next < count &&
		       outliers[next].length <= OTHER_LENGTH * outliers[next - 1].length)
			next++;

		const struct pattern group = describe(outliers + first, next - first);

		if (group.period > 0) {
			add(patterns, group);
			continue;
		}
		memmove(outliers + left, outliers + first, (next - first) * sizeof(*outliers));
		left += next - first;
	}
	return left;
}

static void add_all(GArray *patterns, struct soak_outlier *outliers, size_t count)
{
	const struct pattern whole = describe(outliers, count);

	if (whole.period > 0) {
		add(patterns, whole);
		return;
	}
	count = add_periodic_groups(patterns, outliers, count);
	if (count)
		add(patterns, describe(outliers, count));
}

void soak_find_patterns(struct soak *soak)
{
	g_autoptr(GArray) sorted = g_array_copy(soak->outliers);
	struct soak_outlier *all = (struct soak_outlier *)sorted->data;

	g_array_sort(sorted, by_cause_cpu_and_length);
	for (size_t first = 0, next = 0; first < sorted->len; first = next) {
		while (next < sorted->len && all[next].cause == all[first].cause &&
		       all[next].cpu == all[first].cpu)
			next++;
		add_all(soak->patterns, all + first, next - first);
	}
	g_array_sort(soak->patterns, worst_first);
}

void soaks_emit_patterns(struct emitter *json, const struct run *run)
{
	g_autoptr(GPtrArray) soaks = soaks_of(run);
	char list[1024];

	if (!soaks->len)
		return;
	emit_open(json, "patterns", '[');
	for_each_pointer(struct soak, soak, soaks) {
		for_each_element(struct pattern, pattern, soak->patterns) {
			emit_open(json, NULL, '{');
			emit_text(json, "test", soak->name);
			emit_text(json, "cause", cause_names[pattern->cause]);
			emit_text(json, "cpus", cpuset_format(&pattern->cpus, list, sizeof(list)));
			emit_integer(json, "count", pattern->count);
			emit_real(json, "length_ns", pattern->length);
			emit_real(json, "worst_ns", pattern->worst);
			emit_real(json, "period_ns",
			          pattern->period > 0 ? pattern->period : (double)NAN);
			emit_close(json, '}');
		}
	}
	emit_close(json, ']');
}
