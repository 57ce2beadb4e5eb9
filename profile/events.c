/* The user's own events, over a workload. */
#include "arch/x86/console/console.h"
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
/* Between two progress records. A second on the simulator takes about a minute. */
#define SHORTEST_STRETCH (100 * MILLISECOND)
#define LONGEST_STRETCH SECOND

struct session {
	struct open_plan plan;
	struct sample_sink sinks[EVENT_PLAN_MAX_OPEN];
	struct workload workload;
};

static struct error nothing_for_raw;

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

static bool has_enough(const struct session *session, uint64_t steps)
{
	bool sampling = false;
	bool enough = true;

	for (size_t i = 0; i < session->plan.count; i++) {
		const struct event *event = session->plan.events[i].event;

		if (!event->sampling)
			continue;
		sampling = true;
		enough &= session->sinks[i].samples + ring_count(&event->ring) >= samples_wanted();
	}
	return sampling ? enough || steps >= max_u64(MOST_SAMPLING_STEPS, 5 * samples_wanted())
	                : steps >= COUNTING_STEPS;
}

static bool a_ring_is_filling(const struct session *session)
{
	for (size_t i = 0; i < session->plan.count; i++) {
		const struct event *event = session->plan.events[i].event;

		if (event->sampling && ring_count(&event->ring) > event->ring.index_mask / 8)
			return true;
	}
	return false;
}

/* Filing a sample can take longer than a short period, so the events must not see it. */
static void stop_and_file(struct session *session)
{
	each_group(session, event_stop);
	nmi_settle();
	for (size_t i = 0; i < session->plan.count; i++)
		sample_sink_drain(&session->sinks[i]);
}

/* For that many microseconds; or with 0, until there are enough steps or samples. */
static void observe_for(struct session *session, uint64_t time)
{
	const uint64_t deadline = tsc_now() + tsc_ticks(time);

	each_group(session, event_start);
	for (uint64_t steps = 0; time ? tsc_now() < deadline : !has_enough(session, steps);
	     steps++) {
		workload_step(&session->workload);
		if (a_ring_is_filling(session)) {
			stop_and_file(session);
			each_group(session, event_start);
		} else {
			each_group(session, event_poll);
		}
		watchdog_feed();
	}
	stop_and_file(session);
}

static void observe_workload(struct session *session)
{
	const uint64_t total = options.duration_ns / 1000;
	const uint64_t stretch = max_u64(SHORTEST_STRETCH, min_u64(total / 100, LONGEST_STRETCH));
	uint64_t done = 0;

	for (; total - done > stretch; done += stretch) {
		observe_for(session, stretch);
		report_progress(done + stretch, total);
		console_drain();
	}
	observe_for(session, total - done);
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
	if (*nothing_for_raw.text)
		return nothing_for_raw.text;
	return first_pmu ? NULL : event_plan_why_no_pmu();
}

/*
 * raw=on with no events= adds an event to sample, and leaves the other tests as they were. The
 * user did not name that event, so a machine that lacks it skips this test and runs the rest.
 */
static void plan_event_for_raw(void)
{
	struct error error;

	options.events = pmu_by_name("ibs_op") ? "ibs_op//" : "cpu/cycles,period=100003/";
	options.tests = options.tests ?: "*";
	if (!event_plan_make(&error))
		refuse(&nothing_for_raw, "raw=on has nothing to sample: %s", error.text);
}

static bool plan(struct error *error)
{
	if (options.events)
		return event_plan_make(error);
	if (options.raw)
		plan_event_for_raw();
	return true;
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
