/* Progress records during a long series of runs. */
#pragma once

#include "arch/x86/console/console.h"
#include "kernel/test.h"

struct pace {
	uint64_t began, reported; /* by the TSC */
	uint64_t done, total;     /* runs */
};

static inline struct pace pace_begin(uint64_t runs)
{
	const uint64_t now = tsc_now();

	return (struct pace){.began = now, .reported = now, .total = runs};
}

/* After each run. It prints no more often than one run may take. */
static inline void pace_count_run(struct pace *pace)
{
	pace->done++;
	if (tsc_now() - pace->reported < tsc_ticks(options.limit_ns / 1000))
		return;
	const uint64_t elapsed = scale_u64(tsc_now() - pace->began, SECOND, tsc_ticks(SECOND));

	report_progress(elapsed, scale_u64(elapsed, max_u64(pace->total, pace->done), pace->done));
	console_drain();
	pace->reported = tsc_now();
}
