#include "lib/soak_pace.h"

#define US_PER_SECOND UINT64_C(1000000)

#define SHORTEST_STRETCH (US_PER_SECOND / 10)
/* With the longest interval= and the printing, that is a record in every 10 s. */
#define LONGEST_STRETCH (8 * US_PER_SECOND)
#define LONGEST_STOP (US_PER_SECOND / 2)
#define WATCHED_PER_PRINTED 100
#define LEAST_INTERVALS 4
#define LEAST_STRETCHES 10

/* Each kind of record has a stock to begin with, which then grows at 40 bytes a second. */
#define BYTES_A_SECOND 40
#define FIRST_ROWS 2000
#define FIRST_INTERIMS 64 /* and two for each CPU */
#define RESERVED_INTERIMS 64

uint64_t pace_stretch(const struct soak_pace *pace, uint64_t elapsed)
{
	uint64_t stretch = min_u64(elapsed, pace->duration / LEAST_STRETCHES);

	stretch = max_u64(stretch, SHORTEST_STRETCH);
	stretch = max_u64(stretch, WATCHED_PER_PRINTED * pace->last_time);
	stretch = max_u64(stretch, LEAST_INTERVALS * pace->interval);
	return min_u64(min_u64(stretch, LONGEST_STRETCH), pace->duration - elapsed);
}

static uint64_t left_of(uint64_t stock, uint64_t used)
{
	return stock - min_u64(stock, used);
}

struct pace_amount pace_allowance(const struct soak_pace *pace, uint64_t elapsed, bool new_worst)
{
	const uint64_t earned = elapsed / US_PER_SECOND * BYTES_A_SECOND;
	const uint64_t interims = FIRST_INTERIMS + 2 * pace->cpus + earned / PACE_INTERIM_BYTES;
	/* Rows and figures each get half of what the console has shown that it sends in a stop. */
	const uint64_t bytes = pace->last_bytes * LONGEST_STOP / max_u64(pace->last_time, 1) / 2;
	struct pace_amount amount = {
	        .rows = left_of(FIRST_ROWS + earned / PACE_ROW_BYTES, pace->printed.rows),
	        .interims = left_of(interims, pace->printed.interims),
	};

	if (new_worst && !amount.interims)
		amount.interims = pace->printed.interims < interims + RESERVED_INTERIMS;
	amount.rows = min_u64(amount.rows, max_u64(bytes / PACE_ROW_BYTES, 1));
	amount.interims = min_u64(amount.interims, max_u64(bytes / PACE_INTERIM_BYTES, 1));
	return amount;
}

void pace_printed(struct soak_pace *pace, struct pace_amount amount, uint64_t time)
{
	pace->printed.rows += amount.rows;
	pace->printed.interims += amount.interims;
	pace->last_time = time;
	pace->last_bytes = PACE_BEAT_BYTES + amount.rows * PACE_ROW_BYTES +
	                   amount.interims * PACE_INTERIM_BYTES;
}
