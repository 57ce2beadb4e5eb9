#include "lib/stats.h"

#include <stdlib.h>

const char *const quantile_names[QUANTILE_KINDS] = {
        [QUANTILE_MIN] = "min",   [QUANTILE_P50] = "p50", [QUANTILE_P99] = "p99",
        [QUANTILE_P999] = "p999", [QUANTILE_MAX] = "max",
};

static int compare(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left;
	const uint64_t b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void sort(uint64_t *samples, size_t count)
{
	qsort(samples, count, sizeof(*samples), compare);
}

uint64_t stats_rank(uint64_t count, enum quantile quantile)
{
	static const unsigned per_mille[QUANTILE_KINDS] = {
	        [QUANTILE_P50] = 500,
	        [QUANTILE_P99] = 990,
	        [QUANTILE_P999] = 999,
	        [QUANTILE_MAX] = 1000,
	};

	return max_u64((count * per_mille[quantile] + 999) / 1000, 1);
}

static uint64_t nearest_rank(const uint64_t *sorted, size_t count, enum quantile quantile)
{
	return sorted[stats_rank(count, quantile) - 1];
}

/*
 * Values share a bucket if they agree in their leading `precision` bits. At a precision of 0 or
 * less a bucket spans 1 - precision octaves.
 */
static uint64_t bucket_of(uint64_t value, int precision)
{
	const int width = value ? 64 - __builtin_clzll(value) : 0;

	if (precision <= 0)
		return (uint64_t)(width / (1 - precision));
	return width > precision ? align_down(value, BIT(width - precision)) : value;
}

bool stats_add_samples(struct stats *stats, uint64_t low, uint64_t high, uint64_t count,
                       int precision)
{
	if (!stats->buckets ||
	    bucket_of(low, precision) != bucket_of(stats->low[stats->buckets - 1], precision)) {
		if (stats->buckets == STATS_MAX_BUCKETS)
			return false;
		stats->low[stats->buckets] = low;
		stats->in_bucket[stats->buckets++] = 0;
	}
	stats->high[stats->buckets - 1] = high;
	stats->in_bucket[stats->buckets - 1] += count;
	return true;
}

static bool fill_histogram(struct stats *stats, const uint64_t *sorted, int precision)
{
	stats->buckets = 0;
	for (size_t first = 0, next = 0; first < stats->count; first = next) {
		while (next < stats->count && sorted[next] == sorted[first])
			next++;
		if (!stats_add_samples(stats, sorted[first], sorted[first], next - first,
		                       precision))
			return false;
	}
	return true;
}

static void summarise_batches(struct stats *stats, uint64_t *samples)
{
	stats->batches =
	        min_u64(max_u64(stats->count / STATS_MIN_BATCH_SIZE, 1), STATS_MAX_BATCHES);
	for (size_t batch = 0; batch < stats->batches; batch++) {
		const size_t first = stats->count * batch / stats->batches;
		const size_t size = stats->count * (batch + 1) / stats->batches - first;

		sort(samples + first, size);
		for (enum quantile q = 0; q < QUANTILE_KINDS; q++)
			stats->batch_quantiles[q][batch] = nearest_rank(samples + first, size, q);
	}
}

void stats_summarise(struct stats *stats, uint64_t *samples, size_t count)
{
	unsigned __int128 sum = 0;

	*stats = (struct stats){.count = count};
	if (!count)
		return;
	summarise_batches(stats, samples);
	sort(samples, count);
	for (enum quantile q = 0; q < QUANTILE_KINDS; q++)
		stats->quantiles[q] = nearest_rank(samples, count, q);
	for (size_t i = 0; i < count; i++)
		sum += samples[i];
	stats->mean = (uint64_t)(sum / count);
	for (int precision = STATS_PRECISION; !fill_histogram(stats, samples, precision);)
		precision--;
}

uint64_t stats_median(uint64_t *samples, size_t count)
{
	sort(samples, count);
	return nearest_rank(samples, count, QUANTILE_P50);
}
