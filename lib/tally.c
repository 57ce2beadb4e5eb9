#include "lib/tally.h"

void tally_add(struct tally *tally, uint64_t sample)
{
	const unsigned width =
	        64 - (unsigned)__builtin_clzll(sample | MASK(STATS_PRECISION - 1, 0));
	const unsigned shift = width - STATS_PRECISION;
	const uint64_t index = ((uint64_t)shift << (STATS_PRECISION - 1)) + (sample >> shift);
	struct tally_bucket *bucket = &tally->buckets[min_u64(index, TALLY_BUCKETS - 1)];

	bucket->low = bucket->count++ ? min_u64(bucket->low, sample) : sample;
	bucket->high = max_u64(bucket->high, sample);
	tally->max = max_u64(tally->max, sample);
	tally->sum += sample;
	tally->count++;
}

static bool fill_histogram(const struct tally *tally, struct stats *stats, int precision)
{
	uint64_t seen = 0;

	stats->buckets = 0;
	for (const struct tally_bucket *bucket = tally->buckets; seen < tally->count; bucket++) {
		if (bucket->count &&
		    !stats_add_samples(stats, bucket->low, bucket->high, bucket->count, precision))
			return false;
		seen += bucket->count;
	}
	return true;
}

void tally_summarise(const struct tally *tally, struct stats *stats)
{
	const struct tally_bucket *bucket = tally->buckets;
	uint64_t below = 0;

	*stats = (struct stats){.count = tally->count};
	if (!tally->count)
		return;
	stats->mean = tally->sum / tally->count;
	for (enum quantile q = 0; q < QUANTILE_KINDS; q++) {
		const uint64_t rank = stats_rank(tally->count, q);

		while (below + bucket->count < rank)
			below += bucket++->count;
		stats->quantiles[q] = q == QUANTILE_MIN ? bucket->low : bucket->high;
	}
	for (int precision = STATS_PRECISION; !fill_histogram(tally, stats, precision);)
		precision--;
}
