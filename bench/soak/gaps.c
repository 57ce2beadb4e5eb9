/* Gaps in a tight loop of TSC reads, for hours. */
#include "bench/soak/soak.h"
#include "kernel/test.h"

/* A PAUSE ends each burst, or an emulator would let no other CPU run. */
#define TURNS_PER_BURST 128
#define BURSTS_PER_WINDOW 64

/*
 * The work between two windows is watched too. Its gap is what it took beyond the least that it
 * has ever taken.
 */
static uint64_t gap_before(struct findings *findings, uint64_t now)
{
	const uint64_t took = now - findings->chain;

	if (!findings->chain)
		return 0;
	findings->quickest_look = min_u64(findings->quickest_look ?: took, took);
	return took - findings->quickest_look;
}

/* A window ends at an outlier, so that the evidence is that gap's alone. */
static bool trial(struct member *member, struct soak_sample *sample)
{
	const int64_t threshold = (int64_t)member->soak->threshold;
	uint64_t turns = 0;

	interrupts_off();
	uint64_t last = tsc_now();
	int64_t longest = (int64_t)gap_before(member->findings, last);
	uint64_t began = member->findings->chain ?: last;

	while (turns < TURNS_PER_BURST * BURSTS_PER_WINDOW && longest <= threshold) {
#pragma GCC unroll 8
		for (unsigned turn = 0; turn < TURNS_PER_BURST; turn++) {
			/* No fence: an interruption falls between two reads wherever they are made.
			 */
			const uint64_t now = __builtin_ia32_rdtsc();
			const int64_t gap = (int64_t)(now - last);

			last = now;
			if (likely(gap <= longest))
				continue;
			longest = gap;
			began = now - (uint64_t)gap;
			if (gap > threshold)
				break;
		}
		turns += TURNS_PER_BURST;
		cpu_pause();
	}
	interrupts_on();
	member->findings->turns += turns;
	*sample = (struct soak_sample){.began = began, .ticks = (uint64_t)longest, .ended = last};
	return true;
}

static struct series series(const struct member *member)
{
	(void)member;
	return (struct series){.name = "soak.gaps",
	                       .from = "a TSC read",
	                       .to = "the next: the longest of 8192 in a row"};
}

static void annotate(const struct member *member, struct record *record)
{
	record_number(record, "turns", member->findings->turns);
	record_number(record, "between_windows", member->findings->quickest_look);
}

MEASUREMENT(soak_gaps, .name = "soak.gaps", .scope = ON_BOOT_CPU, .named_only = true,
            .needs = soak_why_not,
            .about = "Time taken from a CPU that spins, for duration=, with each outlier's cause")
{
	static const struct soak_kind kind = {
	        .name = "soak.gaps", .trial = trial, .series = series, .annotate = annotate};

	soak_run(&kind);
}
