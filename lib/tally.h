/* A distribution of any number of samples in constant memory. */
#pragma once

#include "lib/stats.h"

/* Samples share a bucket if their leading 7 bits agree, or if both are wider than 44 bits. */
#define TALLY_BUCKETS ((44 - STATS_PRECISION + 2) << (STATS_PRECISION - 1))

/* All zeros is an empty one. */
struct tally {
	uint64_t count, sum, max;
	struct tally_bucket {
		uint64_t count, low, high;
	} buckets[TALLY_BUCKETS];
};

void tally_add(struct tally *tally, uint64_t sample);

/*
 * Fills all but the batches. A quantile is the greatest sample in the bucket of its nearest rank,
 * so it is a sample that occurred, and at most 1.6% too high. The least and greatest are exact.
 */
void tally_summarise(const struct tally *tally, struct stats *stats);
