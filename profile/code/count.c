#include "profile/code/count.h"

#include <stdlib.h>

#include "pmu/counters/counters.h"
#include "profile/code/harness.h"
#include "profile/code/pace.h"
#include "profile/event_plan.h"

#define MOST_RUNS 101
#define NO_SLOT (-1)

enum side {
	SHORTER,
	LONGER,
	SIDES
};

struct tally {
	int slot; /* in the harness; NO_SLOT for an event that is read outside it */
	uint64_t before;
	uint64_t counts[SIDES][MOST_RUNS];
};

struct pass {
	const struct code_benchmark *benchmark;
	enum code_body bodies[SIDES];
	size_t runs, warm_up;
	unsigned number;
	struct open_plan plan;
	struct tally tallies[EVENT_PLAN_MAX_OPEN];
};

static void assign_slots(struct pass *pass)
{
	harness.counter_count = 0;
	for (size_t i = 0; i < pass->plan.count; i++) {
		const struct event *event = pass->plan.events[i].event;

		pass->tallies[i].slot = NO_SLOT;
		if (event->pmu->kind != PMU_CORE || harness.counter_count == HARNESS_COUNTERS)
			continue;
		pass->tallies[i].slot = harness.counter_count;
		harness.indexes[harness.counter_count++] = counter_of(event)->rdpmc_index;
	}
}

static uint64_t counted(const struct tally *tally, struct event *event)
{
	if (tally->slot == NO_SLOT)
		return event_read(event) - tally->before;
	return (harness.counts[1][tally->slot] - harness.counts[0][tally->slot]) &
	       counter_of(event)->value_mask;
}

static void count_one_run(struct pass *pass, enum side side, size_t run)
{
	const struct planned_event *events = pass->plan.events;

	code_prepare(pass->benchmark);
	for (size_t i = 0; i < pass->plan.count; i++)
		if (pass->tallies[i].slot == NO_SLOT)
			pass->tallies[i].before = event_read(events[i].event);
	code_run(pass->benchmark, pass->bodies[side], 1);
	for (size_t i = 0; i < pass->plan.count; i++)
		pass->tallies[i].counts[side][run] = counted(&pass->tallies[i], events[i].event);
	event_plan_each_group(&pass->plan, event_poll);
}

/* One side after the other, so that the harness's jump to the code is always predicted. */
static void count_runs(struct pass *pass)
{
	struct pace pace = pace_begin(SIDES * (pass->warm_up + pass->runs));

	assign_slots(pass);
	console_drain();
	event_plan_each_group(&pass->plan, event_start);
	for (enum side side = 0; side < SIDES; side++) {
		for (size_t run = 0; run < pass->warm_up + pass->runs; run++) {
			count_one_run(pass, side, run - min_u64(run, pass->warm_up));
			pace_count_run(&pace);
		}
	}
	event_plan_each_group(&pass->plan, event_stop);
	harness.counter_count = 0;
}

static int compare_counts(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void report_tally(const struct pass *pass, const struct planned_event *planned,
                         struct tally *tally)
{
	static const struct {
		const char *key;
		unsigned percent;
	} columns[] = {{"per_call", 50}, {"min", 0}, {"p25", 25}, {"p75", 75}, {"max", 100}};
	const uint64_t *copies = pass->benchmark->copies;
	const size_t last = pass->runs - 1;
	struct record *row = report_row("code");

	for (enum side side = 0; side < SIDES; side++)
		qsort(tally->counts[side], pass->runs, sizeof(uint64_t), compare_counts);
	record_text(row, "name", pass->benchmark->name);
	record_text(row, "event", planned->written);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		record_signed_ratio(row, columns[i].key,
		                    tally->counts[LONGER][(last * columns[i].percent + 50) / 100] -
		                            tally->counts[SHORTER][(last + 1) / 2],
		                    copies[pass->bodies[LONGER]] - copies[pass->bodies[SHORTER]]);
	record_number(row, "runs", pass->runs);
	record_number(row, "pass", pass->number);
	record_text(row, "pmu", planned->event->pmu->name);
	record_number(row, "cpu", this_cpu_number());
	if (planned->event->lower_bound)
		record_bool(row, "lower_bound", true);
	report_send(row);
}

/*
 * Twice as many copies of a snippet, less once as many, also cancels filling and draining the
 * pipeline. But a second call of a function, or a second copy on cold caches, finds the first
 * one's work done: those are set against no code at all.
 */
void code_count(const struct code_benchmark *benchmark, size_t runs, size_t warm_up)
{
	const bool steady = benchmark->is_snippet && !options.cold;
	struct pass *pass = test_memory(sizeof(*pass));
	struct error error;

	pass->benchmark = benchmark;
	pass->bodies[SHORTER] = steady ? BODY_FEW : BODY_NONE;
	pass->bodies[LONGER] = steady ? BODY_MANY : BODY_FEW;
	pass->runs = min_u64(runs, MOST_RUNS);
	pass->warm_up = warm_up;
	for (size_t next = 0; event_plan_has_pass(next);) {
		REQUIRE(event_plan_open_pass(this_cpu_number(), &next, &pass->plan, &error), "%s",
		        error.text);
		pass->number++;
		if (pass->plan.count)
			count_runs(pass);
		for (size_t i = 0; i < pass->plan.count; i++)
			report_tally(pass, &pass->plan.events[i], &pass->tallies[i]);
		event_close_all();
	}
}
