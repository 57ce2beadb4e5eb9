/* An open event: start, stop, read and throttling. */
#include "pmu/event.h"

#include "arch/x86/smp/cpu_call.h"

struct read_request {
	struct event *event;
	uint64_t total;
};

/* The state goes first: a handler that finds the burst at its end looks there. */
static void set_states(struct event *leader, enum event_state state)
{
	for_each_in_group(event, leader) {
		ONCE(event->state) = state;
		if (state == EVENT_RUNNING)
			event_begin_burst(event);
		else
			ONCE(event->burst_left) = 1;
	}
}

static void start_here(void *argument)
{
	struct event *leader = argument;

	if (leader->state != EVENT_OFF)
		return;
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
		if (event->state == EVENT_RUNNING)
			event_begin_burst(event);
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

	if (event->state == EVENT_OFF)
		request->total = event->period.total;
	else
		request->total = event->pmu->ops->read(event);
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
