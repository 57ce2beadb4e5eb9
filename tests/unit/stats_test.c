#include "lib/stats.h"

#include <string.h>

#include "lib/random.h"
#include "tests/unit/expect.h"

#define MOST 2000

static struct stats stats;
static uint64_t samples[MOST], original[MOST];

static size_t count_between(const uint64_t *values, size_t count, uint64_t low, uint64_t high)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += values[i] >= low && values[i] <= high;
	return found;
}

/* The least sample with at least this share of the samples at or below it. */
static bool is_quantile(const uint64_t *values, size_t count, uint64_t value, size_t per_mille)
{
	const size_t at_or_below = count_between(values, count, 0, value);
	const size_t equal = count_between(values, count, value, value);

	return equal && 1000 * at_or_below >= per_mille * count &&
	       1000 * (at_or_below - equal) < max_u64(per_mille * count, 1);
}

Test(stats, one_to_a_thousand)
{
	for (size_t i = 0; i < 1000; i++)
		samples[i] = 1000 - i;
	stats_summarise(&stats, samples, 1000);
	assert_bytes(stats.quantiles, ((uint64_t[]){1, 500, 990, 999, 1000}),
	             sizeof(stats.quantiles));
	expect_eq(stats.mean, 500);
	expect_eq(stats.batches, STATS_MAX_BATCHES);
	expect_eq(stats.batch_quantiles[QUANTILE_MIN][0], 951, "batches keep the order in time");
}

Test(stats, no_samples_give_no_figures)
{
	stats_summarise(&stats, samples, 0);
	cr_expect(!stats.count);
	cr_expect(!stats.buckets);
	cr_expect(!stats.batches);
}

Test(stats, the_mean_does_not_overflow)
{
	samples[0] = samples[1] = UINT64_MAX;
	stats_summarise(&stats, samples, 2);
	expect_eq(stats.mean, UINT64_MAX);
}

Test(stats, quantiles_and_buckets_match_their_definitions)
{
	static const size_t per_mille[QUANTILE_KINDS] = {0, 500, 990, 999, 1000};

	for (uint64_t seed = 0, round = 0; round < 100; round++) {
		const size_t count = 1 + random_below(&seed, round % 2 ? MOST : 30);
		const uint64_t octaves = 1 + random_below(&seed, 64);
		size_t in_buckets = 0;

		for (size_t i = 0; i < count; i++)
			original[i] = random_next(&seed) >> (63 - random_below(&seed, octaves));
		stats_summarise(&stats, memcpy(samples, original, sizeof(samples)), count);
		for (enum quantile q = 0; q < QUANTILE_KINDS; q++) {
			cr_assert(is_quantile(original, count, stats.quantiles[q], per_mille[q]));
			cr_assert(is_quantile(original, count / stats.batches,
			                      stats.batch_quantiles[q][0], per_mille[q]));
		}
		for (size_t i = 0; i < stats.buckets; i++) {
			assert_eq(stats.in_bucket[i],
			          count_between(original, count, stats.low[i], stats.high[i]));
			in_buckets += stats.in_bucket[i];
		}
		assert_eq(in_buckets, count);
	}
}
