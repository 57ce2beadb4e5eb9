#include "profile/code/benchmarks.h"

#include <inttypes.h>
#include <stdio.h>

#include "kernel/option_effects.h"
#include "kernel/runner.h"
#include "profile/code/count.h"
#include "profile/code/pace.h"
#include "profile/event_plan.h"
#include "profile/events.h"
#include "profile/observe.h"

#define MOST_DEFAULT_RUNS 1000
#define LEAST_DEFAULT_RUNS 3
#define BUDGETS_IN_THE_LIMIT 5 /* a series of runs gets this share of limit= */

struct timing {
	const struct code_benchmark *benchmark;
	struct pace pace;
};

static size_t runs_wanted(const struct code_benchmark *benchmark)
{
	const uint64_t budget = tsc_ticks(options.limit_ns / 1000) / BUDGETS_IN_THE_LIMIT;

	if (options.samples)
		return options.samples;
	return max_u64(LEAST_DEFAULT_RUNS,
	               min_u64(budget / code_estimate(benchmark, BODY_FEW), MOST_DEFAULT_RUNS));
}

static bool time_one_run(void *context, uint64_t values[])
{
	struct timing *timing = context;

	code_prepare(timing->benchmark);
	values[0] = code_run(timing->benchmark, BODY_FEW, 1);
	pace_count_run(&timing->pace);
	return true;
}

static void add_copies(void *context, struct record *record)
{
	const struct timing *timing = context;

	record_number(record, "copies", timing->benchmark->copies[BODY_FEW]);
}

static void time_runs(const struct code_benchmark *benchmark, size_t runs, size_t warm_up)
{
	const uint64_t copies = benchmark->copies[BODY_FEW];
	struct timing timing = {benchmark, pace_begin(warm_up + runs)};
	char label[32];

	snprintf(label, sizeof(label), "%" PRIu64 " %s", copies,
	         benchmark->is_snippet ? "copies" : "calls");
	experiment_run(&(struct experiment){
	        .series = {{running_test->name, "before the code", "after it"}},
	        .label = copies > 1 ? label : NULL,
	        .trial = time_one_run,
	        .annotate = add_copies,
	        .context = &timing,
	        .default_samples = runs,
	        .warm_up = &warm_up,
	        /* In a long call they are the rule, and part of what it costs. */
	        .keep_smi_samples = runs < MOST_DEFAULT_RUNS,
	});
}

static void measure(void *argument)
{
	const struct code_benchmark *benchmark = argument;
	const size_t runs = runs_wanted(benchmark);
	const size_t warm_up = options_has(&options, "warmup")
	                               ? options.warm_up
	                               : min_u64(EXPERIMENT_WARM_UP, runs / 3);

	time_runs(benchmark, runs, warm_up);
	if (events_use() != EVENTS_UNUSED && !event_plan_samples)
		code_count(benchmark, runs, warm_up);
	else if (events_use() == EVENTS_FOR_BENCHMARKS)
		observe_here(benchmark);
}

static bool is_asked_for(void)
{
	return !options.tests && !options.workload_name;
}

static void run(void)
{
	const struct code_benchmark *benchmark =
	        code_module_find(&user_code, running_test->name + strlen(CODE_TEST_PREFIX));

	if (options.duration_ns && is_asked_for() && !event_plan_samples)
		report_no_effect("duration", "samples= sets how often the code runs");
	code_protect(benchmark, measure, (void *)benchmark);
}

bool code_add_tests(void)
{
	static const struct stage stage = {.is_asked_for = is_asked_for};
	bool any_runs = false;

	for (size_t i = 0; user_code.header && i < user_code.header->benchmark_count; i++) {
		struct test test = code_benchmark_test(&user_code.benchmarks[i]);

		test.run = run;
		test.stage = &stage;
		runner_add_test(&test);
		any_runs |=
		        options.tests ? catalog_selects(options.tests, test.name) : is_asked_for();
	}
	return any_runs;
}
