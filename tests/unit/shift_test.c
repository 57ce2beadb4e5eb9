#include "tools/diff/shift.h"

#include <math.h>

#include "lib/random.h"
#include "tests/unit/expect.h"
#include "tools/diff/student.h"

#define SAMPLES 2000
#define POOL 128 /* boots drawn for each side; a trial compares some of them */
#define TRIALS 500
#define REPORT_SIZE 20 /* distributions in a whole comparison */

/* A log-normal body, and what real latencies add to it. */
struct source {
	const char *name;
	double spread;
	double drift, memory; /* an AR(1) term: its size, and the samples it takes to forget */
	double slow_share;    /* of a second mode, twice as slow */
	double stay;          /* the mean length of a stay in one mode */
	double outlier_share;
	double step;      /* the timer's resolution */
	double boot_bias; /* how much boots differ by themselves */
	size_t boots;     /* a side */
};

static const struct source sources[] = {
        {"independent", .spread = 0.1},
        {"heavy tail", .spread = 0.05, .outlier_share = 0.01},
        {"coarse timer", .spread = 0.03, .step = 25},
        {"autocorrelated", .spread = 0.05, .drift = 0.05, .memory = 20},
        {"correlated across batches", .spread = 0.05, .drift = 0.015, .memory = 200},
        {"two modes", .spread = 0.03, .slow_share = 0.3},
        {"median between two modes", .spread = 0.03, .slow_share = 0.5},
        {"two modes in bursts", .spread = 0.03, .slow_share = 0.2, .stay = 20},
        {"three boots", .spread = 0.1, .boots = 3},
        {"two boots", .spread = 0.1, .boots = 2},
        {"boots that differ", .spread = 0.05, .boot_bias = 0.015, .boots = 5},
};

static double uniform(uint64_t *seed)
{
	return ((double)(random_next(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
	const double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

static struct observation draw(const struct source *source, double factor, size_t count,
                               uint64_t *seed)
{
	static uint64_t samples[SAMPLES];
	const double kept = source->memory > 0 ? exp(-1 / source->memory) : 0;
	const double median = 1000 * factor * exp(source->boot_bias * normal(seed));
	const double step = fmax(source->step, 1);
	struct observation observation = {.scale = 1};
	double drift = normal(seed);
	bool slow = false;

	for (size_t i = 0; i < count; i++) {
		drift = kept * drift + sqrt(1 - kept * kept) * normal(seed);
		if (!i || uniform(seed) * source->stay < 1)
			slow = uniform(seed) < source->slow_share;

		double value = median * exp(source->spread * normal(seed) + source->drift * drift);

		value *= slow ? 2 : 1;
		if (uniform(seed) < source->outlier_share)
			value *= 2 / uniform(seed);
		samples[i] = (uint64_t)(round(value / step) * step);
	}
	stats_summarise(&observation.stats, samples, count);
	return observation;
}

/* Whether any quantile of any pair is flagged, when all are judged together. */
static bool flagged(const struct observations *before, const struct observations *after,
                    size_t pairs)
{
	struct shift shifts[REPORT_SIZE * QUANTILE_KINDS], *list[ARRAY_SIZE(shifts)];
	const size_t count = pairs * QUANTILE_KINDS;
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		shifts[i] = shift_estimate(before[i % pairs], after[i % pairs], i / pairs);
		list[i] = &shifts[i];
	}
	shifts_judge(list, count);
	for (size_t i = 0; i < count; i++)
		any |= shifts[i].real;
	return any;
}

static void fill(struct observation pool[POOL], const struct source *source, double factor,
                 size_t samples, uint64_t seed)
{
	for (size_t i = 0; i < POOL; i++)
		pool[i] = draw(source, factor, samples, &seed);
}

static struct observations pick(const struct observation pool[POOL], size_t boots, uint64_t *seed)
{
	return (struct observations){pool + random_below(seed, POOL - boots), boots};
}

static struct observation base[POOL], same[POOL], slower[POOL];

/* The percentage of flagged comparisons. Of their `pairs` distributions, the first is `first`. */
static double flag_rate(const struct source *source, size_t pairs, const struct observation *first)
{
	struct observations before[REPORT_SIZE], after[REPORT_SIZE];
	const size_t boots = source->boots ? source->boots : 1;
	uint64_t seed = 0;
	unsigned count = 0;

	for (unsigned trial = 0; trial < TRIALS; trial++) {
		for (size_t i = 0; i < pairs; i++) {
			before[i] = pick(base, boots, &seed);
			after[i] = pick(i ? same : first, boots, &seed);
		}
		count += flagged(before, after, pairs);
	}
	return 100.0 * count / TRIALS;
}

/* `--verbose` prints the rates. */
Test(shift, false_alarms_stay_under_5_percent_and_a_shift_of_10_percent_is_found)
{
	for (const struct source *each = sources; each < sources + ARRAY_SIZE(sources); each++) {
		fill(base, each, 1, SAMPLES, 1);
		fill(same, each, 1, SAMPLES, 2);
		fill(slower, each, 1.1, SAMPLES, 3);

		const double alarms[] = {flag_rate(each, 1, same),
		                         flag_rate(each, REPORT_SIZE, same)};
		const double found[] = {flag_rate(each, 1, slower),
		                        flag_rate(each, REPORT_SIZE, slower)};

		cr_log_info("%s: false alarms %.1f%% and %.1f%%, found %.1f%% and %.1f%%",
		            each->name, alarms[0], alarms[1], found[0], found[1]);
		expect_that(fmax(alarms[0], alarms[1]), <, 5, "%s", each->name);
		expect_that(fmin(found[0], found[1]), >=, 90, "%s", each->name);
	}
}

Test(shift, more_samples_do_not_pass_for_a_longer_tail)
{
	fill(base, sources, 1, SAMPLES / 5, 1);
	fill(same, sources, 1, SAMPLES, 2);
	expect_that(flag_rate(sources, 1, same), <, 5);
}

Test(shift, exact_values_differ_by_any_amount_and_few_samples_by_a_clear_rise_only)
{
	const struct source exact = {"exact"};
	uint64_t seed = 1;
	const struct observation usual = draw(&exact, 1, 200, &seed),
	                         near = draw(&exact, 1.001, 200, &seed);
	const struct observation few = draw(&exact, 2, 30, &seed);
	const struct observations before = {&usual, 1};

	cr_expect_not(flagged(&before, &before, 1));
	cr_expect(flagged(&before, &(struct observations){&near, 1}, 1));
	cr_expect(flagged(&before, &(struct observations){&few, 1}, 1));
	cr_expect(
	        isnan(shift_estimate((struct observations){&few, 1}, before, QUANTILE_P50).chance));
}

Test(shift, student_agrees_with_the_tables)
{
	expect_near(student_two_sided(12.706, 1), 0.05, 1e-5);
	expect_near(student_two_sided(9.925, 2), 0.01, 1e-5);
	expect_near(student_two_sided(4.032, 5), 0.01, 1e-5);
	expect_near(student_two_sided(3.850, 20), 0.001, 1e-5);
}
