/* The user's own events, over a workload. */
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/report.h"
#include "kernel/test.h"
#include "nmi/nmi.h"
#include "profile/sample_sink.h"
#include "profile/workload.h"

#define COUNTING_STEPS 500
#define MOST_SAMPLING_STEPS 5000
#define DEFAULT_SAMPLES 1000

struct session {
	struct open_plan plan;
	struct sample_sink sinks[EVENT_PLAN_MAX_OPEN];
	struct workload workload;
};

static uint64_t samples_wanted(void)
{
	return options.samples ?: DEFAULT_SAMPLES;
}

static void each_group(const struct session *session, void (*action)(struct event *event))
{
	for (size_t i = 0; i < session->plan.count; i++) {
		struct event *event = session->plan.events[i].event;

		if (event->leader == event)
			action(event);
	}
}

static bool is_done(const struct session *session, uint64_t steps, uint64_t deadline)
{
	bool sampling = false;
	bool enough = true;

	if (options.duration)
		return tsc_now() >= deadline;
	for (size_t i = 0; i < session->plan.count; i++) {
		if (!session->plan.events[i].event->sampling)
			continue;
		sampling = true;
		enough &= session->sinks[i].samples >= samples_wanted();
	}
	return sampling ? enough || steps >= max_u64(MOST_SAMPLING_STEPS, 5 * samples_wanted())
	                : steps >= COUNTING_STEPS;
}

static void drain(struct session *session)
{
	for (size_t i = 0; i < session->plan.count; i++)
		sample_sink_drain(&session->sinks[i]);
}

static void observe_workload(struct session *session)
{
	const uint64_t deadline = tsc_now() + options.duration * tsc_ticks(MILLISECOND);

	each_group(session, event_start);
	for (uint64_t steps = 0; !is_done(session, steps, deadline); steps++) {
		workload_step(&session->workload);
		drain(session);
		each_group(session, event_poll);
		watchdog_feed();
	}
	each_group(session, event_stop);
	nmi_settle();
	drain(session);
}

static void report_event(struct sample_sink *sink)
{
	struct event *event = sink->planned.event;

	if (event->sampling) {
		sample_sink_report(sink);
		return;
	}
	const uint64_t count = event_read(event);
	struct record *row = event_row("counts", &sink->planned);

	record_number(row, "count", count);
	if (event->lower_bound)
		record_bool(row, "lower_bound", true);
	report_send(row);
}

static void run_here(void *argument)
{
	struct session *session = test_memory(sizeof(*session));
	struct error error;

	(void)argument;
	workload_open(&session->workload, options.workload);
	REQUIRE(event_plan_open(this_cpu_number(), &session->plan, &error), "%s", error.text);
	for (size_t i = 0; i < session->plan.count; i++)
		sample_sink_open(&session->sinks[i], &session->plan.events[i],
		                 options.raw ? samples_wanted() : 0);
	observe_workload(session);
	for (size_t i = 0; i < session->plan.count; i++)
		report_event(&session->sinks[i]);
}

static const char *has_events(void)
{
	if (!options.events)
		return "give events= to count or sample events of your own";
	return first_pmu ? NULL : event_plan_why_no_pmu();
}

/* raw=on with no events= adds an event to sample, and leaves the other tests as they were. */
static void choose_event_for_raw(void)
{
	options.events = pmu_by_name("ibs_op") ? "ibs_op//" : "cpu/cycles,period=100003/";
	options.tests = options.tests ?: "*";
}

static bool plan(struct error *error)
{
	if (options.raw && !options.events)
		choose_event_for_raw();
	return !options.events || event_plan_make(error);
}

static bool is_asked_for(void)
{
	return options.events;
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
	if (options.raw)
		sample_sink_report_symbols();
}
