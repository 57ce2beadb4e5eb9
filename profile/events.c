#include "profile/events.h"

#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/option_effects.h"
#include "kernel/test.h"
#include "profile/code/benchmarks.h"
#include "profile/code/call.h"
#include "profile/event_plan.h"
#include "profile/observe.h"
#include "profile/topdown.h"

static bool for_benchmarks;
static struct error no_default; /* why this machine lacks the events that the user left to us */

enum events_use events_use(void)
{
	if (!options.events || !first_pmu || *no_default.text)
		return EVENTS_UNUSED;
	return for_benchmarks ? EVENTS_FOR_BENCHMARKS : EVENTS_FOR_WORKLOAD;
}

static void observe_benchmark(void *benchmark)
{
	observe_here(benchmark);
}

static void run_here(void *argument)
{
	const struct code_benchmark *benchmark =
	        code_module_find(&user_code, options.workload_name);

	(void)argument;
	if (benchmark)
		code_protect(benchmark, observe_benchmark, (void *)benchmark);
	else
		observe_here(NULL);
}

static const char *has_events(void)
{
	if (for_benchmarks)
		return "the events are for the code.* tests; give workload= to observe that "
		       "instead";
	if (!options.events)
		return "give events= to count or sample events of your own";
	if (*no_default.text)
		return no_default.text;
	return first_pmu ? NULL : event_plan_why_no_pmu();
}

/* The user did not name these events, so a machine that lacks them runs the rest even so. */
static void plan_default(const char *events)
{
	struct error error;

	options.events = events;
	if (!event_plan_make(for_benchmarks, &error))
		refuse(&no_default, "there is nothing to sample: %s", error.text);
}

static bool plan_events(struct error *error)
{
	if (!event_plan_make(for_benchmarks, error))
		return false;
	if (for_benchmarks && !first_pmu)
		report_no_effect("events", event_plan_why_no_pmu());
	return true;
}

static bool plan(struct error *error)
{
	topdown_take_from_events();
	if (!code_load(error) || !code_module_check_workload(&user_code, &options, error))
		return false;
	for_benchmarks = code_add_tests() && !options.workload_name;
	if (options.events)
		return plan_events(error);
	/* raw=on alone adds an event to sample, and leaves the other tests as they were. */
	if (options.raw && !user_code.header)
		options.tests = options.tests ?: "*";
	if (options.raw || code_module_find(&user_code, options.workload_name))
		plan_default(pmu_by_name("ibs_op") ? "ibs_op//" : "cpu/cycles,period=100003/");
	else if (for_benchmarks)
		plan_default("cycles,instructions");
	return true;
}

static bool is_asked_for(void)
{
	return options.events && !for_benchmarks;
}

static const struct stage stage = {.plan = plan, .is_asked_for = is_asked_for};

MEASUREMENT(user_events, .name = "pmc.events", .stage = &stage, .needs = has_events,
            .scope = ON_BOOT_CPU, .on_request = true,
            .about = "Counts or a profile of the events that events= names")
{
	for_each_cpu(cpu, &event_plan_cpus) {
		cpu_call_or_fault(cpu, run_here, NULL);
		event_close_all();
		memory_return_all();
	}
}
