/* The summary of a series of samples: quantiles, a histogram, and quantiles by batch. */
#pragma once

#include "lib/bits.h"

#define STATS_MAX_BUCKETS 48
#define STATS_PRECISION 7 /* the most leading bits that the samples of a bucket share */
#define STATS_MAX_BATCHES 20
#define STATS_MIN_BATCH_SIZE 10

enum quantile {
	QUANTILE_MIN,
	QUANTILE_P50,
	QUANTILE_P99,
	QUANTILE_P999,
	QUANTILE_MAX,
	QUANTILE_KINDS,
};

/* "min", "p50", "p99", "p999", "max": the keys in records and in JSON. */
extern const char *const quantile_names[QUANTILE_KINDS];

struct stats {
	size_t count;
	uint64_t mean;
	/* Nearest rank, so each is a sample that occurred. */
	uint64_t quantiles[QUANTILE_KINDS];

	/* Only buckets that hold samples; low and high are the least and greatest in each. */
	size_t buckets;
	uint64_t low[STATS_MAX_BUCKETS], high[STATS_MAX_BUCKETS], in_bucket[STATS_MAX_BUCKETS];

	/* Consecutive, nearly equal stretches of the series. */
	size_t batches;
	uint64_t batch_quantiles[QUANTILE_KINDS][STATS_MAX_BATCHES];
};

/* Takes the samples in the order they were made, and leaves them sorted. */
void stats_summarise(struct stats *stats, uint64_t *samples, size_t count);

/* Sorts the samples, of which there is at least one. */
uint64_t stats_median(uint64_t *samples, size_t count);

/* Which of `count` sorted samples is the quantile, counted from 1. */
uint64_t stats_rank(uint64_t count, enum quantile quantile);

/*
 * Adds samples, greater than any before, to a histogram whose buckets have that precision.
 * False if it has no room: then empty it and begin again with less.
 */
bool stats_add_samples(struct stats *stats, uint64_t low, uint64_t high, uint64_t count,
                       int precision);
