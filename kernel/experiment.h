/* Taking a distribution, and reporting it. */
#pragma once

#include "arch/x86/clock/core_clock.h"
#include "lib/record.h"
#include "lib/stats.h"

#define EXPERIMENT_MAX_SERIES 3
#define EXPERIMENT_WARM_UP 16 /* trials whose results are thrown away */

/* How long a trial waits for its interrupt before it counts as lost, in microseconds. */
#define INTERRUPT_TIMEOUT UINT64_C(3000000)
/* The same in turns of a loop whose own work brings the interrupt: a stall uses up none. */
#define INTERRUPT_TURNS 2000000

/* A trial gives this, or any value below zero, if an interrupt from elsewhere ended it. */
#define TRIAL_SPOILED UINT64_MAX

struct series {
	const char *name;      /* "nmi.self" */
	const char *from, *to; /* its start and end points, in a few words each */
	const char *unit;      /* NULL for TSC ticks; else "cycles", "instructions" or "branches" */
	uint64_t timer_cost;   /* for another unit; for the TSC it is measured */
	bool has_error_bound;
	uint64_t error_bound;
};

struct experiment {
	struct series
	        series[EXPERIMENT_MAX_SERIES]; /* a trial gives a value for each that has a name */
	const char *label; /* optional: tells apart distributions of one name on one CPU */

	/* Makes one trial. False if its interrupt never came: that fails the test. */
	bool (*trial)(void *context, uint64_t values[]);
	/* Optional: adds fields to each `measure` record. */
	void (*annotate)(void *context, struct record *record);
	void *context;
	struct event
	        *event; /* optional: it runs during the trials, and not while they are reported */

	/*
	 * Without samples=, this many (0 for 10,000), or fewer on a machine that needs over a
	 * second.
	 */
	size_t default_samples;
	const size_t *warm_up; /* optional: in place of EXPERIMENT_WARM_UP */
	bool keep_smi_samples; /* count them, but leave them in the distribution */

	const struct cpu *cpu; /* optional: the CPU that was measured, if it is not this one */
	bool interim;          /* these are the figures so far, which later ones replace */
};

/* Warms up, makes the trials with a random delay before each, and reports every series. */
void experiment_run(const struct experiment *experiment);

/* For samples that do not come one from each trial. */
struct distribution {
	uint64_t *samples; /* in the order they were made; reporting sorts them */
	size_t count;
	uint64_t warm_up, lost;
	bool smis_counted;
	uint64_t smis;
	uint64_t foreign;        /* trials set apart because an NMI from elsewhere fell in them */
	struct core_clock clock; /* over all the trials */
};

/* Reports one series of the experiment, whose `trial` is not used. */
void experiment_report(const struct experiment *experiment, size_t series,
                       const struct distribution *taken);

/* The same for samples that were not kept. */
void experiment_report_stats(const struct experiment *experiment, size_t series,
                             const struct distribution *taken, const struct stats *stats);
