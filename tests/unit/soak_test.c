/* The arithmetic of soaks: the tally, causes, the store of outliers, the pace and periods. */
#include <math.h>

#include "lib/outlier.h"
#include "lib/random.h"
#include "lib/soak_pace.h"
#include "lib/tally.h"
#include "tests/unit/expect.h"
#include "tools/soak/period.h"

#define SECOND UINT64_C(1000000)
#define WEEK (SECOND * 3600 * 24 * 7)
#define SERIAL_BYTES_A_SECOND 11520

static struct tally tally;

Test(tally, agrees_with_sorting)
{
	static uint64_t samples[5000];
	struct stats sorted, tallied;
	uint64_t seed = 1;

	for (unsigned width = 1; width <= 44; width += 3) {
		uint64_t in_buckets = 0;

		memset(&tally, 0, sizeof(tally));
		for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
			samples[i] = random_below(&seed, BIT(1 + random_below(&seed, width)));
			tally_add(&tally, samples[i]);
		}
		stats_summarise(&sorted, samples, ARRAY_SIZE(samples));
		tally_summarise(&tally, &tallied);
		expect_eq(tallied.mean, sorted.mean);
		expect_eq(tallied.quantiles[QUANTILE_MIN], sorted.quantiles[QUANTILE_MIN]);
		expect_eq(tallied.quantiles[QUANTILE_MAX], sorted.quantiles[QUANTILE_MAX]);
		for (enum quantile q = 0; q < QUANTILE_KINDS; q++) {
			expect_that(tallied.quantiles[q], >=, sorted.quantiles[q]);
			expect_that(tallied.quantiles[q], <=, sorted.quantiles[q] * 65 / 64);
		}
		assert_eq(tallied.buckets, sorted.buckets);
		for (size_t i = 0; i < tallied.buckets; i++) {
			expect_eq(tallied.high[i], sorted.high[i]);
			in_buckets += tallied.in_bucket[i];
		}
		expect_eq(in_buckets, ARRAY_SIZE(samples));
	}
}

Test(tally, counts_past_32_bits_and_takes_any_value)
{
	struct stats stats;

	tally_add(&tally, 100);
	tally.buckets[100].count = tally.count = BIT(40);
	tally_add(&tally, 100);
	tally_add(&tally, BIT(60));
	tally_summarise(&tally, &stats);
	expect_eq(stats.in_bucket[0], BIT(40) + 1);
	expect_eq(stats.quantiles[QUANTILE_P999], 100);
	expect_eq(stats.quantiles[QUANTILE_MAX], BIT(60));
}

Test(causes, need_evidence_that_fits)
{
	static const struct {
		struct evidence evidence;
		enum cause cause;
	} cases[] = {
	        {{0}, CAUSE_UNKNOWN},
	        {{.smis = 1, .nmis = 1, .throttles = 1}, CAUSE_SMI},
	        {{.steal = 500, .nmis = 1}, CAUSE_STEAL},
	        {{.steal = 499}, CAUSE_UNKNOWN},
	        {{.deep_idle = 9000, .stopped = 900}, CAUSE_IDLE},
	        {{.deep_idle = 9000, .stopped = 100}, CAUSE_UNKNOWN},
	        {{.stopped = 1000, .aperf = 1, .mperf = 100}, CAUSE_UNKNOWN},
	        {{.throttled = BIT(10)}, CAUSE_UNKNOWN},
	        {{.throttled = BIT(0), .stopped = 600}, CAUSE_THROTTLE},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_text(cause_names[outlier_cause(1000, &cases[i].evidence)],
		            cause_names[cases[i].cause], "case %zu", i);
}

Test(store, keeps_the_worst)
{
	struct outlier items[8];
	struct outlier_store store = {.items = items, .room = ARRAY_SIZE(items)};

	for (uint64_t i = 0; i < 101; i++)
		outlier_keep(&store, &(struct outlier){.ticks = 1 + i * 37 % 101});
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		expect_that(items[i].ticks, >, 101 - ARRAY_SIZE(items));
	items[2].ticks = 0;
	outlier_sweep(&store);
	expect_eq(store.count, 7);
}

/* Every stop has a new worst value and more to print than it may. Returns the log's bytes. */
static uint64_t soak_a_week(uint64_t bytes_a_second, uint64_t *printing)
{
	struct soak_pace pace = {.duration = WEEK, .interval = 100, .cpus = 256};
	uint64_t bytes = 0;

	*printing = 0;
	pace_printed(&pace, (struct pace_amount){0}, PACE_BEAT_BYTES * SECOND / bytes_a_second);
	for (uint64_t elapsed = 0; elapsed < WEEK;) {
		const uint64_t stretch = pace_stretch(&pace, elapsed);
		const struct pace_amount amount = pace_allowance(&pace, elapsed + stretch, true);
		const uint64_t printed = PACE_BEAT_BYTES + amount.rows * PACE_ROW_BYTES +
		                         amount.interims * PACE_INTERIM_BYTES;
		const uint64_t time = printed * SECOND / bytes_a_second;

		if (stretch + time > 10 * SECOND)
			assert_that(stretch + time, <=, 10 * SECOND);
		pace_printed(&pace, amount, time);
		elapsed += stretch + time;
		*printing += time;
		bytes += printed;
	}
	return bytes;
}

Test(pace, fits_a_week_of_256_cpus_in_the_log_and_on_the_line)
{
	uint64_t printing;

	expect_that(soak_a_week(1000 * MIB, &printing), <, 85000000);
	expect_that(soak_a_week(SERIAL_BYTES_A_SECOND, &printing), <, 85000000);
	expect_that(printing, <, WEEK / 80);
}

Test(period, allows_for_jitter_missing_events_and_strays)
{
	double times[600];
	size_t count = 0;
	uint64_t seed = 1;

	for (unsigned i = 0; i < 300; i++) {
		if (random_below(&seed, 2))
			times[count++] = 4000.0 * i + (double)random_below(&seed, 60);
		if (i % 50 == 0)
			times[count++] = 4000.0 * i + 1500;
	}
	expect_near(period_of(times, count), 4000, 4);
	expect_near(period_of((double[]){0, 10, 20, 30}, 4), 10, 0.001);
	expect_near(period_of((double[]){0, 10, 20}, 3), 0, 0);
	expect_near(period_of((double[]){5, 5, 5, 5, 5}, 5), 0, 0);
}

Test(period, is_not_found_in_random_times)
{
	double times[400] = {0};

	for (uint64_t round = 0; round < 200; round++) {
		const size_t count = 12 + round * 37 % (ARRAY_SIZE(times) - 12);
		uint64_t seed = round;

		for (size_t i = 1; i < count; i++) {
			const double uniform = (double)(1 + random_below(&seed, 100000)) / 100000;

			times[i] = times[i - 1] + (round % 2 ? -log(uniform) : 2 + 4 * uniform);
		}
		expect_near(period_of(times, count), 0, 0);
	}
}
