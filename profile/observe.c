#include "profile/observe.h"

#include "arch/x86/console/console.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/report.h"
#include "kernel/test.h"
#include "profile/sample_sink.h"
#include "profile/workload.h"

#define COUNTING_STEPS 500
#define MOST_SAMPLING_STEPS 5000
#define DEFAULT_SAMPLES 1000
#define TICKS_A_SAMPLE 64 /* at the least */
#define MOST_RING_SLOTS 65536
#define LONG_STRIDE 16      /* steps between two looks at the rings, while samples come slowly */
#define SAMPLES_A_STRIDE 32 /* at most */
/* Between two progress records. A second on the simulator takes about a minute. */
#define SHORTEST_STRETCH (100 * MILLISECOND)
#define LONGEST_STRETCH SECOND

struct session {
	struct open_plan plan;
	struct sample_sink sinks[EVENT_PLAN_MAX_OPEN];
	struct workload workload;
	uint64_t steps;
};

static uint64_t samples_wanted(void)
{
	return options.samples ?: DEFAULT_SAMPLES;
}

static uint64_t samples_of(const struct session *session, size_t index)
{
	return session->sinks[index].samples + ring_count(&session->plan.events[index].event->ring);
}

static bool has_enough(const struct session *session)
{
	bool sampling = false;
	bool enough = true;

	for (size_t i = 0; i < session->plan.count; i++) {
		if (!session->plan.events[i].event->sampling)
			continue;
		sampling = true;
		enough &= samples_of(session, i) >= samples_wanted();
	}
	if (!sampling)
		return session->steps >= COUNTING_STEPS;
	return enough || session->steps >= max_u64(MOST_SAMPLING_STEPS, 5 * samples_wanted());
}

/* Looking costs as much as a sample does. Near the end it is done at every step, to stop in time.
 */
static uint64_t stride_of(const struct session *session, bool timed)
{
	uint64_t most = 0;

	for (size_t i = 0; i < session->plan.count; i++)
		most = max_u64(
		        most, session->plan.events[i].event->sampling ? samples_of(session, i) : 0);

	const bool slow = most && most * LONG_STRIDE <= session->steps * SAMPLES_A_STRIDE;

	return slow && (timed || most + SAMPLES_A_STRIDE < samples_wanted()) ? LONG_STRIDE : 1;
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
	event_plan_each_group(&session->plan, event_stop);
	for (size_t i = 0; i < session->plan.count; i++)
		sample_sink_drain(&session->sinks[i]);
}

/* For that many microseconds; or with 0, until there are enough steps or samples. */
static void observe_for(struct session *session, uint64_t time)
{
	const uint64_t deadline = tsc_now() + tsc_ticks(time);

	event_plan_each_group(&session->plan, event_start);
	while (time ? tsc_now() < deadline : !has_enough(session)) {
		const uint64_t next_look = session->steps + stride_of(session, time);

		while (session->steps < next_look)
			session->steps += workload_step(&session->workload);
		if (a_ring_is_filling(session)) {
			stop_and_file(session);
			event_plan_each_group(&session->plan, event_start);
		} else {
			event_plan_each_group(&session->plan, event_poll);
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

static void report_event(struct sample_sink *sink, const struct workload *workload)
{
	struct event *event = sink->planned.event;

	if (event->sampling) {
		sample_sink_report(sink);
		if (workload->benchmark && (event->throttled || event->ring.dropped))
			report_note(
			        "warning",
			        "%s: a call gives more samples than can be held, so the profile "
			        "lacks its end; choose a longer period",
			        sink->planned.text);
		return;
	}
	const uint64_t count = event_read(event);
	struct record *row = event_row("counts", &sink->planned);

	record_number(row, "count", count);
	if (event->lower_bound)
		record_bool(row, "lower_bound", true);
	if (workload->benchmark)
		record_number(row, "calls", workload->calls);
	report_send(row);
}

/* A call's samples must all wait in the ring, since nothing files them until it returns. */
static size_t ring_slots_for(const struct workload *workload)
{
	const uint64_t slots = workload->step_ticks / TICKS_A_SAMPLE;

	return slots > EVENT_DEFAULT_RING_SLOTS ? min_u64(slots, MOST_RING_SLOTS) : 0;
}

void observe_here(const struct code_benchmark *benchmark)
{
	struct session *session = test_memory(sizeof(*session));
	struct error error;

	if (benchmark)
		workload_open_benchmark(&session->workload, benchmark);
	else
		workload_open(&session->workload, options.workload);
	event_plan_set_ring_slots(ring_slots_for(&session->workload));
	REQUIRE(event_plan_open(this_cpu_number(), &session->plan, &error), "%s", error.text);
	for (size_t i = 0; i < session->plan.count; i++)
		sample_sink_open(&session->sinks[i], &session->plan.events[i],
		                 options.raw ? samples_wanted() : 0);
	observe_workload(session);
	for (size_t i = 0; i < session->plan.count; i++)
		report_event(&session->sinks[i], &session->workload);
	if (options.raw)
		sample_sink_report_symbols();
}
