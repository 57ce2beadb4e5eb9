#include "arch/x86/clock/wait.h"
#include "kernel/experiment.h"
#include "kernel/known_code.h"
#include "tests/rig/branch_test.h"

#define TRIALS 200
#define PERIOD 211 /* branches: enough to refill the deepest stack */

struct full_stack {
	struct branch_snapshot snapshot;
	struct branch_records records;
};

static bool time_read_save_restore(void *context, uint64_t values[])
{
	struct full_stack *stack = context;

	branch_resume();
	workload_spin(2 * BRANCH_MAX_DEPTH);
	branch_pause();

	const uint64_t start = tsc_now();

	branch_capture((uint64_t *)&stack->snapshot);
	const uint64_t read = tsc_now();

	branch_save(&stack->records);
	const uint64_t saved = tsc_now();

	branch_restore(&stack->records);
	values[2] = tsc_now() - saved;
	values[1] = saved - read;
	values[0] = read - start;
	return true;
}

MEASUREMENT(lbr_cost, .name = "lbr.cost", .needs = has_running_branch_records,
            .about = "Reading, saving and restoring a full stack of branch records")
{
	test_acquire_branches(BIT(BRANCHES_ANY));
	test_need_writable_records();
	experiment_run(&(struct experiment){
	        .series = {{.name = "lbr.cost.read",
	                    .from = "before a sample's reads",
	                    .to = "after them"},
	                   {.name = "lbr.cost.save", .from = "before the save", .to = "after it"},
	                   {.name = "lbr.cost.restore",
	                    .from = "before the restore",
	                    .to = "after it"}},
	        .trial = time_read_save_restore,
	        .context = test_memory(sizeof(struct full_stack)),
	        .default_samples = TRIALS,
	});
}

/* The interrupt falls somewhere after the last look that found the ring empty. */
static bool time_one_sample(void *context, uint64_t values[])
{
	struct event *event = context;
	int turns = INTERRUPT_TURNS;
	uint64_t before, now;

	event_start(event);
	do {
		for_each_sample(sample, &event->ring)
			continue;
		now = tsc_now();
	} while (ring_count(&event->ring) && --turns > 0);
	do {
		before = now;
		now = tsc_now();
	} while (!ring_count(&event->ring) && --turns > 0);
	values[0] = tsc_now() - before;
	event_stop(event);
	return turns > 0;
}

static void measure_samples(const char *label, unsigned words)
{
	const struct event_attr attr = branch_event_attr(PERIOD, words);
	struct event *event = open_or_skip(&attr, NULL);

	experiment_run(&(struct experiment){
	        .series = {{.name = "lbr.sample-cost",
	                    .from = "a polling loop's last turn before the NMI",
	                    .to = "its first after"}},
	        .label = label,
	        .trial = time_one_sample,
	        .context = event,
	        .default_samples = TRIALS,
	});
	event_close(event);
}

MEASUREMENT(lbr_sample_cost, .name = "lbr.sample-cost", .needs = has_branch_records,
            .about = "The time that a counter's sample takes, without and with a branch stack")
{
	measure_samples("plain", 0);
	measure_samples("stack", BIT(BRANCHES_ANY));
}
