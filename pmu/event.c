/* An open event: start, stop, read and throttling. */
#include "pmu/event.h"

#include "arch/x86/smp/cpu_call.h"
#include "nmi/nmi.h"

/*
 * In TSC ticks, 0.2 to 1 ms an interrupt: no interrupt is so slow, so the code in between got
 * on.
 */
#define UNHURRIED_BURST (EVENT_BURST * BIT(20))

struct read_request {
	struct event *event;
	uint64_t total;
};

NMI_CODE static void begin_burst(struct event *event)
{
	event->burst_began = tsc_now();
	ONCE(event->burst_left) = EVENT_BURST;
}

NMI_CODE bool event_next_burst(struct event *event)
{
	if (tsc_now() - event->burst_began > UNHURRIED_BURST) {
		begin_burst(event);
		return true;
	}
	event->state = EVENT_THROTTLED;
	event->throttled++;
	return false;
}

static void set_states(struct event *leader, enum event_state state)
{
	for_each_in_group(event, leader)
		ONCE(event->state) = state;
}

static void start_here(void *argument)
{
	struct event *leader = argument;

	if (leader->state != EVENT_OFF)
		return;
	for_each_in_group(event, leader)
		begin_burst(event);
	set_states(leader, EVENT_RUNNING);
	leader->pmu->ops->start(leader);
}

static void stop_here(void *argument)
{
	struct event *leader = argument;
	unsigned nmi_sources = 0;

	if (leader->state == EVENT_OFF)
		return;
	for_each_in_group(event, leader)
		nmi_sources += event->sampling && !event->attr.fixed_vector;
	set_states(leader, EVENT_STOPPING);
	if (nmi_sources)
		nmi_allow_late(nmi_sources);
	leader->pmu->ops->stop(leader);
	if (nmi_sources)
		nmi_limit_late();
	set_states(leader, EVENT_OFF);
}

static void poll_here(void *argument)
{
	struct event *leader = argument;
	bool throttled = false;

	for_each_in_group(event, leader) {
		begin_burst(event);
		throttled |= ONCE(event->state) == EVENT_THROTTLED;
		if (event->pmu->ops->poll && event->state == EVENT_RUNNING)
			event->pmu->ops->poll(event);
	}
	if (throttled) {
		stop_here(leader);
		start_here(leader);
	}
}

static void read_here(void *argument)
{
	struct read_request *request = argument;
	struct event *event = request->event;

	request->total =
	        event->state == EVENT_OFF ? event->period.total : event->pmu->ops->read(event);
}

void event_start(struct event *event)
{
	cpu_call_or_fault(event->cpu, start_here, event->leader);
}

void event_stop(struct event *event)
{
	cpu_call_or_fault(event->cpu, stop_here, event->leader);
}

void event_poll(struct event *event)
{
	cpu_call_or_fault(event->cpu, poll_here, event->leader);
}

uint64_t event_read(struct event *event)
{
	struct read_request request = {.event = event};

	cpu_call_or_fault(event->cpu, read_here, &request);
	return request.total;
}

void event_reset(struct event *event)
{
	for_each_in_group(member, event->leader)
		member->period.total = 0;
}

bool event_sample_ip(const struct event *event, const struct sample *sample, uint64_t *ip)
{
	const bool exact =
	        event->pmu->ops->exact_ip && event->pmu->ops->exact_ip(event, sample, ip);

	if (!exact)
		*ip = sample->ip;
	return exact;
}
