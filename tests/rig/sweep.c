#include "tests/rig/sweep.h"

#include <inttypes.h>

#include "arch/x86/cpu/symbols.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/report.h"
#include "kernel/smi_event.h"
#include "kernel/test.h"
#include "nmi/nmi.h"
#include "pmu/pure/name_list.h"
#include "tests/rig/stepping.h"
#include "tests/rig/sweep_point.h"

/* Only a source's own count makes a period longer than this: a guest's TSC runs on in the host. */
#define AMPLE_PERIOD 0xffff0
#define SHORTEST_PERIOD 8192

/* A late NMI must still be excused after this many steps: from one source's stop to the next. */
#define STEPS_IN_LATE_WINDOW 128

#define TRIES 4
/* Where nothing counts SMIs, one point in so many may go wrong and be put down to them. */
#define POINTS_FOR_A_DOUBT 500

static const char *const operation_names[] = {
        [SWEEP_START] = "start", [SWEEP_STOP] = "stop", [SWEEP_READ] = "read"};

static const char *const disturbance_names[] = {
        [SWEEP_OVERFLOW] = "an overflow",
        [SWEEP_HELD_OVERFLOW] = "an overflow with a delayed NMI",
        [SWEEP_LATE_NMI] = "a late NMI",
        [SWEEP_FOREIGN_NMI] = "a foreign NMI",
};

struct tally {
	uint64_t boundaries, points, overflows, late, retries, untested;
	struct event
	        *smis;   /* AMD's count of SMIs takes a counter, so it starts at the first doubt */
	uint64_t doubts; /* wrong results that were retried with no proof of an SMI */
	struct error last_doubt;
};

static struct sweep_outcome step_undisturbed(const struct sweep_subject *subject,
                                             enum sweep_operation operation)
{
	struct sweep_outcome quickest = {.ticks = UINT64_MAX};

	for (int try = 0; try < TRIES; try++) {
		const struct sweep_outcome outcome =
		        sweep_try(subject, operation, SWEEP_OVERFLOW, STEP_NEVER);

		if (outcome.ticks < quickest.ticks)
			quickest = outcome;
	}
	return quickest;
}

static void set_periods(struct sweep_subject *subject, uint64_t period)
{
	for (size_t i = 0; i < subject->count; i++)
		subject->periods[i] = min_u64(period, subject->sources[i].longest);
}

/*
 * Stepping and an interrupt's latency must together use up no more than a quarter of any period, or
 * overflows come unasked.
 */
static void choose_period(struct sweep_subject *subject)
{
	uint64_t period = SHORTEST_PERIOD;
	uint64_t latency = UINT64_MAX;

	set_periods(subject, SHORTEST_PERIOD);
	for (int try = 0; try < TRIES; try++)
		latency = min_u64(latency, sweep_time_nmi(subject));
	set_periods(subject, UINT64_MAX);
	for (enum sweep_operation operation = 0; operation < SWEEP_OPERATIONS; operation++) {
		const struct sweep_outcome run = step_undisturbed(subject, operation);
		bool too_slow = run.ticks > run.steps * (LATE_WINDOW / STEPS_IN_LATE_WINDOW);

		period = max_u64(period, min_u64(4 * (run.ticks + latency), AMPLE_PERIOD));
		for (size_t i = 0; i < subject->count; i++) {
			period = max_u64(period, 4 * run.counted[i]);
			too_slow |= 4 * run.counted[i] > subject->sources[i].longest;
		}
		if (too_slow)
			test_skip("single-stepping is too slow here: %" PRIu64
			          " steps take %" PRIu64 " TSC ticks",
			          run.steps, run.ticks);
	}
	set_periods(subject, align_up(period, 64));
}

/*
 * A counter runs on while it waits for the others, and would be near its next overflow by then.
 * So no source may take longer than the first.
 */
static void match_periods(struct sweep_subject *subject)
{
	uint64_t first = 0;

	subject->turns_to_first = UINT64_MAX;
	for (size_t i = 0; i < subject->count; i++) {
		uint64_t turns = UINT64_MAX;

		for (int try = 0; try < TRIES; try++)
			turns = min_u64(turns, sweep_time_overflow(subject, i));
		if (turns == UINT64_MAX)
			test_skip("an NMI comes although the APIC entry was masked, so the sweep "
			          "cannot hold one back");
		first = first ?: turns;
		if (turns > first)
			subject->periods[i] =
			        align_up(scale_u64(subject->periods[i], first, turns), 16);
		subject->turns_to_first = min_u64(subject->turns_to_first, turns);
	}
}

/* Tries the point until neither an SMI nor an early overflow has spoiled it. */
static struct sweep_outcome try_unspoiled(const struct sweep_subject *subject,
                                          enum sweep_operation operation,
                                          enum sweep_disturbance disturbance, uint64_t boundary,
                                          struct tally *tally)
{
	for (int try = 1;; try++) {
		uint64_t smis_before = 0;
		uint64_t smis = 0;

		smi_event_count(tally->smis, &smis_before);

		const struct sweep_outcome outcome =
		        sweep_try(subject, operation, disturbance, boundary);
		const bool smis_counted = smi_event_count(tally->smis, &smis);

		if (try == TRIES || !(outcome.premature || outcome.wrong.text[0]))
			return outcome;
		if (!outcome.premature && smis_counted && smis == smis_before)
			return outcome;
		if (!outcome.premature && !smis_counted) {
			tally->doubts++;
			tally->last_doubt = outcome.wrong;
			tally->smis = smi_event_open();
		}
		tally->retries++;
	}
}

/* False once the boundary lies past the operation's end. */
static bool try_boundary(const struct sweep_subject *subject, enum sweep_operation operation,
                         enum sweep_disturbance disturbance, uint64_t boundary, struct tally *tally)
{
	const struct sweep_outcome outcome =
	        try_unspoiled(subject, operation, disturbance, boundary, tally);

	watchdog_feed();
	if (outcome.steps <= boundary)
		return false;
	if (outcome.premature) {
		tally->untested++;
		return true;
	}
	REQUIRE(!outcome.wrong.text[0], "with %s in %s, at %s: %s", disturbance_names[disturbance],
	        operation_names[operation], symbol_describe(step_address()).text,
	        outcome.wrong.text);
	tally->points++;
	tally->overflows += outcome.overflows;
	tally->late += outcome.late;
	return true;
}

static void report_tally(const struct sweep_subject *subject, const struct tally *tally)
{
	struct name_list names = {0};
	struct error ignored;

	for (size_t i = 0; i < subject->count; i++)
		name_list_add(&names,
		              event_find_pmu(&subject->sources[i].attr, this_cpu_number(), &ignored)
		                      ->name);
	struct record *row = report_row("sweeps");

	record_text(row, "pmus", names.text);
	record_number(row, "cpu", this_cpu_number());
	record_number(row, "period", subject->periods[0]);
	record_number(row, "boundaries", tally->boundaries);
	record_number(row, "points", tally->points);
	record_number(row, "overflows", tally->overflows);
	record_number(row, "late", tally->late);
	record_number(row, "retries", tally->retries);
	record_number(row, "untested", tally->untested);
	report_send(row);
}

void sweep_run(const struct sweep_source *sources, size_t count)
{
	struct sweep_subject subject = {.sources = sources, .count = count};
	struct tally tally = {0};

	choose_period(&subject);
	match_periods(&subject);
	for (enum sweep_operation operation = 0; operation < SWEEP_OPERATIONS; operation++) {
		for (enum sweep_disturbance disturbance = 0; disturbance < SWEEP_DISTURBANCES;
		     disturbance++) {
			uint64_t boundary = 0;

			while (try_boundary(&subject, operation, disturbance, boundary, &tally))
				boundary++;
			tally.boundaries += disturbance == SWEEP_OVERFLOW ? boundary : 0;
		}
	}
	const struct nmi_counts before = nmi_counts_now();

	sweep_work(2 * subject.turns_to_first);
	EXPECT(!nmi_counts_since(before).delivered, "NMIs go on after the last stop");
	report_tally(&subject, &tally);
	if (tally.untested > tally.points)
		test_skip("single-stepping is too slow here: the period ran out at %" PRIu64
		          " points",
		          tally.untested);
	if (tally.doubts)
		test_observe("%" PRIu64 " tries went wrong and were repeated, as an SMI or a "
		             "hypervisor can spoil one: %s",
		             tally.doubts, tally.last_doubt.text);
	expect_that(tally.doubts, at_most(1 + tally.points / POINTS_FOR_A_DOUBT),
	            "the number of tries that went wrong at %" PRIu64 " points", tally.points);
	EXPECT(tally.overflows && tally.late,
	       "the sweep never got an overflow and a late NMI to land");
}
