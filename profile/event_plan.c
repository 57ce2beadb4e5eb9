#include "profile/event_plan.h"

#include <stdio.h>

#include "arch/x86/smp/cpu_call.h"
#include "kernel/fault_text.h"
#include "kernel/report.h"
#include "kernel/test.h"
#include "profile/code/load.h"

struct cpuset event_plan_cpus;
bool event_plan_samples;

static bool is_for_benchmarks;
static size_t ring_slots;
static struct event_list list;
static uint64_t left_out[EVENT_SPEC_MAX]; /* for each event, a bit for each such core PMU's id */

/* The PMU id in an event that names no PMU by name; 0 if it is for every core type. */
static uint32_t numeric_pmu_id(const struct event_spec *spec)
{
	struct event_route route = {0};
	struct error ignored; /* the parser has checked the route */

	event_route(&spec->attr, &route, &ignored);
	return route.pmu_id;
}

static bool is_for(const struct event_spec *spec, const struct pmu *pmu)
{
	if (pmu->kind == PMU_CORE && (left_out[spec - list.specs] & BIT(pmu->id)))
		return false;
	if (spec->pmu[0])
		return event_spec_names(spec, pmu->name);
	return numeric_pmu_id(spec) ? numeric_pmu_id(spec) == pmu->id : pmu->kind == PMU_CORE;
}

/* A set of shared counters is used once, by its owner: a listed CPU, if `cpus=` lists one there. */
static bool runs_on(const struct pmu *pmu, unsigned cpu)
{
	if (pmu->kind == PMU_UNCORE && !is_for_benchmarks)
		return cpuset_has(&pmu->cpumask, cpu) && cpuset_has(test_usable_cpus(), cpu);
	return cpuset_has(&selected_cpus, cpu) && cpuset_has(&pmu->cpus, cpu);
}

static bool make_attr(const struct event_spec *spec, const struct pmu *pmu, struct event_attr *attr,
                      struct error *error)
{
	*attr = spec->attr;
	if (spec->pmu[0] && !event_spec_resolve(spec, pmu->id, pmu->formats, attr, error))
		return false;
	if (pmu->kind != PMU_UNCORE)
		attr->period = attr->period ?: options.period;
	if (pmu->kind == PMU_CORE)
		attr->branches = options.branches;
	attr->ring_slots = ring_slots;
	attr->burst = ring_slots > EVENT_BURST ? ring_slots : 0;
	return true;
}

static bool refuse_unknown_pmu(const struct event_spec *spec, struct error *error)
{
	const char *why = pmu_why_absent(spec->pmu);
	char known[120] = "";
	size_t used = 0;

	if (why)
		return refuse(error, "%s", why);
	for_each_pmu(pmu)
		if (used < sizeof(known))
			used += (size_t)snprintf(known + used, sizeof(known) - used, " %s",
			                         pmu->name);
	return refuse(error, "no PMU is named %s; this machine has%s", spec->pmu, known);
}

static struct event *open_spec(const struct event_spec *spec, const struct pmu *pmu, unsigned cpu,
                               struct event *leader, struct error *error)
{
	struct event_attr attr;

	return make_attr(spec, pmu, &attr, error) ? event_open(&attr, cpu, leader, error) : NULL;
}

static bool opens_alone(const struct event_spec *spec, const struct pmu *pmu, unsigned cpu,
                        struct error *error)
{
	struct event *event = open_spec(spec, pmu, cpu, NULL, error);

	if (event)
		event_close(event);
	return event;
}

static bool some_core_counts(const struct event_spec *spec)
{
	struct error ignored;

	for_each_cpu(cpu, &selected_cpus) {
		const struct pmu *pmu = pmu_core_of(cpu);

		if (pmu && is_for(spec, pmu) && opens_alone(spec, pmu, cpu, &ignored))
			return true;
	}
	return false;
}

/* An event for every core type runs on those that have it, so long as one does. */
static void leave_out_core_types(const struct event_spec *spec)
{
	struct error error;

	if (!some_core_counts(spec))
		return;
	for_each_cpu(cpu, &selected_cpus) {
		const struct pmu *pmu = pmu_core_of(cpu);

		if (!pmu || !is_for(spec, pmu) || opens_alone(spec, pmu, cpu, &error))
			continue;
		left_out[spec - list.specs] |= BIT(pmu->id);
		report_note("warning", "event '%s' is left out on %s: %s", spec->text, pmu->name,
		            error.text);
	}
}

/* Adds the event's CPUs to the plan. An event that would run nowhere is refused. */
static bool place(const struct event_spec *spec, struct error *error)
{
	const struct pmu *named = NULL;
	struct event_attr attr = spec->attr;
	bool placed = false;

	leave_out_core_types(spec);
	for_each_pmu(pmu) {
		if (!is_for(spec, pmu))
			continue;
		named = pmu;
		for_each_cpu(cpu, &pmu->cpus) {
			if (runs_on(pmu, cpu)) {
				cpuset_add(&event_plan_cpus, cpu);
				placed = true;
			}
		}
	}
	if (placed)
		return true;
	if (!named && spec->pmu[0])
		return refuse_unknown_pmu(spec, error);
	/* The event core says why: an unknown id, no counters, or a CPU outside the PMU. */
	if (!named || make_attr(spec, named, &attr, error))
		event_find_pmu(&attr, cpuset_next(&selected_cpus, 0), error);
	return false;
}

static bool open_one(const struct event_spec *spec, const struct pmu *pmu, unsigned cpu,
                     struct event *leader, struct open_plan *plan, struct error *error)
{
	if (plan->count == EVENT_PLAN_MAX_OPEN)
		return refuse(error, "more than %d events on CPU %u", EVENT_PLAN_MAX_OPEN, cpu);
	struct event *event = open_spec(spec, pmu, cpu, leader, error);

	if (!event)
		return false;
	plan->events[plan->count++] = (struct planned_event){spec->text, spec->written, event};
	event_plan_samples |= event->sampling;
	return true;
}

/* Among the events from `first` on, the one on this PMU; else the first, which will refuse it. */
static struct event *find_leader(const struct open_plan *plan, size_t first, const struct pmu *pmu)
{
	for (size_t i = first; i < plan->count; i++)
		if (plan->events[i].event->pmu == pmu)
			return plan->events[i].event;
	return first < plan->count ? plan->events[first].event : NULL;
}

static bool refuse_event(const struct event_spec *spec, const struct error *cause,
                         struct error *error)
{
	return refuse(error, "event '%s': %s", spec->text, cause->text);
}

/* Opens the group, or the lone event, at *next, and steps past it. */
static bool open_group(unsigned cpu, size_t *next, struct open_plan *plan, struct error *error)
{
	const size_t group_start = plan->count;
	struct error cause;

	do {
		const struct event_spec *spec = &list.specs[(*next)++];
		const bool has_leader = plan->count > group_start;

		for_each_pmu(pmu) {
			struct event *leader =
			        has_leader ? find_leader(plan, group_start, pmu) : NULL;

			if (is_for(spec, pmu) && runs_on(pmu, cpu) &&
			    !open_one(spec, pmu, cpu, leader, plan, &cause))
				return refuse_event(spec, &cause, error);
		}
	} while (*next < list.count && list.specs[*next].joins_previous);
	return true;
}

bool event_plan_open(unsigned cpu, struct open_plan *plan, struct error *error)
{
	plan->count = 0;
	for (size_t next = 0; next < list.count;)
		if (!open_group(cpu, &next, plan, error))
			return false;
	return true;
}

/* A member comes after its leader, which closes it. */
static void close_back_to(struct open_plan *plan, size_t count)
{
	while (plan->count > count) {
		struct event *event = plan->events[--plan->count].event;

		if (event->leader == event)
			event_close(event);
	}
}

bool event_plan_open_pass(unsigned cpu, size_t *next, struct open_plan *plan, struct error *error)
{
	plan->count = 0;
	for (size_t after = *next; after < list.count; *next = after) {
		const size_t fitted = plan->count;

		if (!open_group(cpu, &after, plan, error)) {
			close_back_to(plan, fitted);
			return fitted;
		}
	}
	return true;
}

bool event_plan_has_pass(size_t next)
{
	return next < list.count;
}

void event_plan_set_ring_slots(size_t slots)
{
	ring_slots = slots;
}

void event_plan_each_group(const struct open_plan *plan, void (*action)(struct event *leader))
{
	for (size_t i = 0; i < plan->count; i++) {
		struct event *event = plan->events[i].event;

		if (event->leader == event)
			action(event);
	}
}

struct rehearsal {
	struct open_plan plan;
	struct error *error;
	bool accepted;
};

static void rehearse_here(void *argument)
{
	struct rehearsal *rehearsal = argument;

	for (size_t next = 0; is_for_benchmarks && event_plan_has_pass(next); event_close_all())
		if (!event_plan_open_pass(this_cpu_number(), &next, &rehearsal->plan,
		                          rehearsal->error))
			return;
	rehearsal->accepted =
	        (is_for_benchmarks && !event_plan_samples) ||
	        event_plan_open(this_cpu_number(), &rehearsal->plan, rehearsal->error);
}

static bool rehearse(unsigned cpu, struct error *error)
{
	struct rehearsal rehearsal = {.error = error};
	struct fault fault;

	if (!cpu_call(cpu, rehearse_here, &rehearsal, &fault))
		*error = fault_describe(&fault);
	event_close_all();
	return rehearsal.accepted;
}

static bool has_core_event(void)
{
	for (const struct event_spec *spec = list.specs; spec < list.specs + list.count; spec++)
		for_each_pmu(pmu)
			if (pmu->kind == PMU_CORE && is_for(spec, pmu))
				return true;
	return false;
}

const char *event_plan_why_no_pmu(void)
{
	const char *name = list.specs[0].pmu;

	return pmu_why_absent(*name ? name : "cpu") ?: "this machine has no PMU";
}

/* Such an event counts next to nothing, which would pass for a result. */
static void warn_of_other_ring(const struct event_spec *spec)
{
	const bool in_ring_3 =
	        options.in_ring_3 &&
	        (is_for_benchmarks || code_module_find(&user_code, options.workload_name));

	if (in_ring_3 ? spec->attr.exclude_user : spec->attr.exclude_kernel)
		report_note("warning",
		            "event '%s' counts only in ring %d, but the workload runs in ring %d",
		            spec->text, in_ring_3 ? 0 : 3, in_ring_3 ? 3 : 0);
}

bool event_plan_make(bool for_benchmarks, struct error *error)
{
	struct error cause;

	is_for_benchmarks = for_benchmarks;
	if (!event_list_parse(&list, options.events, error))
		return false;
	if (!first_pmu)
		return true;
	for (const struct event_spec *spec = list.specs; spec < list.specs + list.count; spec++) {
		if (!place(spec, &cause))
			return refuse_event(spec, &cause, error);
		warn_of_other_ring(spec);
	}
	if (options.branches && !has_core_event())
		return refuse(error, "branches= needs a core counter among the events");
	for_each_cpu(cpu, &event_plan_cpus)
		if (!rehearse(cpu, error))
			return false;
	return true;
}
