/* Finding an event's PMU, and its memory from open to close. */
#include <inttypes.h>
#include <string.h>

#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "pmu/event.h"

struct open_request {
	struct event *event;
	struct error *error;
	bool accepted;
};

static struct event *open_events;

static bool check_pmu(const struct pmu *pmu, const struct event_route *route, unsigned cpu,
                      struct error *error)
{
	char list[96];

	if (!pmu && route->pmu_id)
		return refuse(error, "no PMU has the id %" PRIu32, route->pmu_id);
	if (!pmu)
		return refuse(error, "CPU %u has no core counters: %s", cpu,
		              pmu_why_absent("cpu") ?: "no driver knows this CPU");
	if (route->kind != EVENT_RAW && pmu->kind != PMU_CORE)
		return refuse(error, "%s has no generic events", pmu->name);
	if (!cpuset_has(&pmu->cpus, cpu))
		return refuse(error, "CPU %u is outside %s, whose CPUs are %s", cpu, pmu->name,
		              cpuset_format(&pmu->cpus, list, sizeof(list)));
	return true;
}

static struct pmu *route_to_pmu(const struct event_attr *attr, unsigned cpu,
                                struct event_route *route, struct error *error)
{
	if (!event_route(attr, route, error))
		return NULL;
	struct pmu *pmu = route->pmu_id ? pmu_by_id(route->pmu_id) : pmu_core_of(cpu);

	return check_pmu(pmu, route, cpu, error) ? pmu : NULL;
}

struct pmu *event_find_pmu(const struct event_attr *attr, unsigned cpu, struct error *error)
{
	struct event_route route;

	return route_to_pmu(attr, cpu, &route, error);
}

static size_t ring_size(const struct ring *ring)
{
	return (ring->index_mask + 1) * ring->slot_size;
}

static bool make_ring(struct event *event, struct error *error)
{
	const uint64_t slots = BIT(ceil_log2(event->attr.ring_slots ?: EVENT_DEFAULT_RING_SLOTS));

	event->ring = (struct ring){
	        .limit = slots,
	        .index_mask = slots - 1,
	        .slot_size = sizeof(struct sample) + event->sample_words * sizeof(uint64_t),
	};
	event->ring.slots = memory_borrow(ring_size(&event->ring));
	return event->ring.slots ||
	       refuse(error, "no memory for a ring of %" PRIu64 " samples", slots);
}

static void open_here(void *argument)
{
	struct open_request *request = argument;

	request->accepted = request->event->pmu->ops->open(request->event, request->error);
}

static void close_here(void *argument)
{
	struct event *event = argument;

	if (event->pmu->ops->close)
		event->pmu->ops->close(event);
}

static void release(struct event *event)
{
	struct event **link = &open_events;

	while (*link != event)
		link = &(*link)->next_open;
	*link = event->next_open;
	cpu_call_or_fault(event->cpu, close_here, event);
	memory_return(event->ring.slots, ring_size(&event->ring));
	memory_return(event, event->pmu->event_size);
}

static bool join_group(struct event *event, struct error *error)
{
	struct event **link = &event->leader->next_in_group;

	if (event->leader == event)
		return true;
	if (event->cpu != event->leader->cpu)
		return refuse(error, "a group must be on one CPU");
	while (*link)
		link = &(*link)->next_in_group;
	*link = event;
	return true;
}

static bool check_request(const struct pmu *pmu, const struct event_attr *attr,
                          const struct event *leader, struct error *error)
{
	if (leader && leader->pmu != pmu)
		return refuse(error, "a group must be on one PMU, not on %s and %s",
		              leader->pmu->name, pmu->name);
	if (leader && leader->state != EVENT_OFF)
		return refuse(error, "a group that runs takes no new member");
	if (attr->alias == ALIAS_TOPDOWN)
		return refuse(error, "topdown stands alone, with no PMU, modifier or group");
	if (attr->alias && pmu->kind != PMU_CORE)
		return refuse(error, "%s has no such event", pmu->name);
	if (attr->precise_ip && pmu->kind == PMU_UNCORE)
		return refuse(error, "%s only counts, so it cannot be precise", pmu->name);
	if (attr->branches &&
	    (pmu->kind != PMU_CORE || !(attr->period || attr->precise_ip || attr->alias)))
		return refuse(error, "a branch stack needs a core counter with a period");
	if (attr->no_pause &&
	    (pmu->kind != PMU_CORE || !attr->period || attr->branches || attr->precise_ip))
		return refuse(
		        error,
		        "no_pause needs a core counter with a period, and neither branches nor :p");
	if (attr->ip_only && strcmp(pmu->name, "ibs_op") != 0)
		return refuse(error, "ip_only is for ibs_op");
	return true;
}

/* AMD's counters are never precise, so IBS takes their place, as it does in perf. */
static struct pmu *find_stand_in(struct pmu *core, struct event_attr *attr, unsigned cpu,
                                 struct event_route *route, struct error *error)
{
	for_each_pmu(pmu) {
		if (!pmu->ops->stand_in || !cpuset_has(&pmu->cpus, cpu))
			continue;
		return pmu->ops->stand_in(route, attr, error)
		               ? route_to_pmu(attr, cpu, route, error)
		               : NULL;
	}
	return core;
}

static struct event *open_as_asked(struct event_attr asked, unsigned cpu, struct event *leader,
                                   struct error *error)
{
	const struct event_attr *attr = &asked;
	struct event_route route;
	struct pmu *pmu = route_to_pmu(attr, cpu, &route, error);

	if (pmu && pmu->kind == PMU_CORE && (attr->precise_ip || attr->alias))
		pmu = find_stand_in(pmu, &asked, cpu, &route, error);
	if (!pmu || !check_request(pmu, attr, leader, error))
		return NULL;
	struct event *event = memory_borrow(pmu->event_size);
	struct open_request request = {.event = event, .error = error};

	if (!event) {
		refuse(error, "no memory for an event");
		return NULL;
	}
	*event = (struct event){
	        .attr = *attr,
	        .route = route,
	        .pmu = pmu,
	        .cpu = cpu,
	        .leader = leader ? leader->leader : event,
	};
	cpu_call_or_fault(cpu, open_here, &request);
	if (!request.accepted) {
		memory_return(event, pmu->event_size);
		return NULL;
	}
	event->next_open = open_events;
	open_events = event;
	if ((!event->sampling || make_ring(event, error)) && join_group(event, error))
		return event;
	release(event);
	return NULL;
}

struct event *event_open(const struct event_attr *attr, unsigned cpu, struct event *leader,
                         struct error *error)
{
	struct event_attr tried = *attr;

	for (tried.precise_ip = attr->most_precise ? EVENT_MOST_PRECISE : 0; tried.precise_ip;
	     tried.precise_ip--) {
		struct event *event = open_as_asked(tried, cpu, leader, error);

		if (event)
			return event;
	}
	return open_as_asked(*attr, cpu, leader, error);
}

void event_close(struct event *event)
{
	struct event *leader = event->leader;

	event_stop(leader);
	while (leader->next_in_group) {
		struct event *member = leader->next_in_group;

		leader->next_in_group = member->next_in_group;
		release(member);
	}
	release(leader);
}

static void close_newest(void *argument)
{
	(void)argument;
	event_close(open_events);
}

void event_close_all(void)
{
	struct fault ignored;

	while (open_events) {
		const struct event *newest = open_events;

		/*
		 * One that faults as it stops is dropped; quiescing the PMU deals with its
		 * hardware.
		 */
		if (!fault_protect(close_newest, NULL, &ignored) && open_events == newest)
			open_events = newest->next_open;
	}
}
