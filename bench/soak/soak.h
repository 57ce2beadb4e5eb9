/*
 * A soak: a measurement on every chosen CPU at once, for hours, while the others make load.
 *
 * Time is cut into stretches. In a stretch nothing is printed. Between two, every CPU stands still
 * while CPU 0 prints, and that time is reported as not watched.
 */
#pragma once

#include "bench/soak/evidence.h"
#include "lib/soak_pace.h"
#include "lib/tally.h"
#include "tests/rig/deadline.h"
#include "tests/rig/probe.h"
#include "tests/rig/tsc_offset.h"

#define SOAK_SLICES 8          /* points on the timeline for each stretch */
#define SOAK_STALLS 256        /* that a CPU remembers in one stretch */
#define SOAK_MICROSECONDS 1000 /* bins of the histogram in cyclictest's form */

/* In the member's own TSC. */
struct soak_sample {
	uint64_t began, ticks;
	uint64_t slept; /* before it began */
	uint64_t ended; /* the trial's last timestamp */
};

/* What a measured CPU has found. */
struct findings {
	struct tally all, batch;
	struct stats batches; /* only those are used */
	uint64_t microseconds[SOAK_MICROSECONDS];
	uint64_t slices[SOAK_SLICES]; /* the worst in each part of this stretch */
	struct distribution taken;
	struct core_clock first_clock;
	uint64_t unwatched, unwatched_smis;
	uint64_t causes[CAUSES], printed; /* outliers */
	struct outlier_store outliers;
	uint64_t reported_at, reported_max; /* by the latest interim figures */

	struct witness witness;
	struct snapshot older, newer;
	uint64_t watched_until;
	/* The last sample's `ended`, from which the next trial goes on; 0 after time not watched.
	 */
	uint64_t chain;

	uint64_t early;                /* soak.timer: interrupts before their deadline */
	uint64_t turns, quickest_look; /* soak.gaps */
};

/* A CPU that takes part: it is measured, makes load, sends soak.nmi's NMIs, or only prints. */
struct member {
	struct probe probe;
	/* soak.nmi's sender writes these. */
	uint64_t sent_tsc, sent_count, last_in_stretch;
	uint64_t ready_count __attribute__((aligned(64)));
	uint64_t finished_stretch;
	uint64_t never_written __attribute__((aligned(64)));

	struct soak *soak __attribute__((aligned(64)));
	unsigned cpu;
	struct tsc_offset offset;  /* from CPU 0 */
	struct findings *findings; /* NULL unless it is measured */
	struct deadline_timer timer;
	uint64_t seed;

	struct member *next_loader; /* in a ring; NULL unless it makes load */
	char *load_buffer;
	size_t load_size, load_at;
	uint64_t last_step;
	uint64_t step_ended; /* 0 if it has done other work since */

	/* Times when it was held up in this stretch, in order, by CPU 0's TSC. */
	struct stall {
		uint64_t began, ended;
	} stalls[SOAK_STALLS];
	size_t stall_count;
};

struct soak_kind {
	const char *name;
	bool waits; /* for an interrupt, as idle= says, once in each interval= */
	/* On each measured CPU, before the first trial. Optional. */
	void (*open)(struct member *member);
	/* False if its interrupt never came. */
	bool (*trial)(struct member *member, struct soak_sample *sample);
	/* Optional: a stretch of the first CPU that is not measured, if there is one. */
	void (*drive)(struct member *member);
	struct series (*series)(const struct member *member);
	void (*annotate)(const struct member *member, struct record *record);
};

struct soak {
	const struct soak_kind *kind;
	struct member **members; /* CPU 0 is the first */
	size_t count;
	unsigned measured;
	struct member *driver;
	uint64_t threshold, interval; /* ticks */
	uint64_t most_samples;
	unsigned short_of_samples; /* how many CPUs are */

	/* Times are by CPU 0's TSC. A stretch begins when `stretch` moves on. */
	uint64_t began, stretch_began, stretch_ends, slice;
	uint64_t stretch;
	bool over;

	/* CPU 0's own. */
	struct soak_pace pace;
	struct outlier **queue; /* room for every outlier that can be kept */
	size_t next_interim;
};

#define for_each_member(each, soak)                                \
	for (struct member **each##_at = (soak)->members, *(each); \
	     each##_at < (soak)->members + (soak)->count && ((each) = *each##_at); each##_at++)

#define for_each_measured(each, soak) \
	for_each_member(each, soak)   \
		if ((each)->findings)

/* Why no soak can run, and why none that waits for an interrupt can; or NULL. */
const char *soak_why_not(void);
const char *soak_why_not_wait(void);

void soak_run(const struct soak_kind *kind);

static inline uint64_t soak_time(const struct member *member, uint64_t own_tsc)
{
	return own_tsc - (uint64_t)member->offset.ticks;
}

static inline bool soak_stretch_is_over(const struct member *member)
{
	return soak_time(member, tsc_now()) >= ONCE(member->soak->stretch_ends);
}

/* wait.c */

/* interval= in ticks, or more where arming the timer is slow. */
uint64_t soak_interval(const struct member *member);

/* Ticks until the next interrupt: from half of that to one and a half. */
uint64_t soak_next_interval(struct member *member);

/* Waits for one interrupt of any kind, or spins briefly, as idle= says. Interrupts are off. */
void soak_idle(struct member *member);

/* Arms the timer, and waits for it as idle= says. False if it never came. */
bool soak_await_timer(struct member *member, struct probe *probe, uint64_t *deadline);

/* HLT, until the TSC is there or any interrupt comes. */
void soak_nap(const struct member *member, uint64_t until);

/* A CPU that is not measured makes load or sleeps, until its TSC is there or a little earlier. */
void soak_pass_time(struct member *member, uint64_t until);

/* watch.c */

void soak_watch(struct member *member);
void soak_note_stall(struct member *member, uint64_t began, uint64_t ended);

/* load.c */

void soak_load_prepare(struct soak *soak);
void soak_load_step(struct member *member);

/* report.c: CPU 0 calls these while the others stand still. */

void soak_report_conditions(struct soak *soak);
void soak_report_stretch(struct soak *soak, uint64_t ended);
void soak_report_end(struct soak *soak, uint64_t ended);

/* outliers.c: prints up to `most` of the worst that are waiting, and returns how many. */
size_t soak_report_outliers(struct soak *soak, size_t most);

uint64_t soak_microseconds(uint64_t ticks);
