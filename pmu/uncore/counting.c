/* An uncore event from open to close. No interrupt is used: polling keeps the totals whole. */
#include <inttypes.h>

#include "arch/x86/clock/tsc.h"
#include "arch/x86/cpu/cpu.h"
#include "pmu/uncore/private.h"

/* A 44-bit counter that adds 100 in each cycle wraps in half a minute. */
#define POLL_INTERVAL SECOND

static void write_filter(const struct uncore_box *box, uint64_t filter)
{
	for (unsigned i = 0; i < box->type->filters; i++)
		wrmsr(box->base + box->type->filter_at + i, (uint32_t)(filter >> (32 * i)));
}

/* Where a box can be frozen, a group's counters start and stop together. */
static void freeze(const struct uncore_box *box, bool frozen)
{
	if (box->type->box_freeze)
		wrmsr(box->base, frozen ? box->type->box_freeze : 0);
}

void uncore_reset_box(const struct uncore_box *box)
{
	if (box->type->global_msr)
		wrmsr(box->type->global_msr, 0);
	if (box->type->box_reset)
		wrmsr(box->base, box->type->box_reset);
	write_filter(box, 0);
	for (unsigned i = 0; i < box->counters; i++) {
		wrmsr(uncore_select_msr(box, i), 0);
		wrmsr(uncore_count_msr(box, i), 0);
	}
}

static bool find_counter(struct uncore_event *own, struct error *error)
{
	const struct uncore_pmu *pmu = own->set->pmu;
	uint64_t free = 0;

	for (unsigned i = 0; i < pmu->box.counters; i++) {
		const struct uncore_event *holder = own->set->holders[i];

		if (!holder)
			free |= BIT(i);
		else if (holder->setting.filter && own->setting.filter &&
		         holder->setting.filter != own->setting.filter)
			return refuse(error,
			              "the events of %s share one filter, which is 0x%" PRIx64,
			              pmu->pmu.name, holder->setting.filter);
	}
	if (own->event.attr.counters && free && !(free & own->event.attr.counters))
		return refuse(error,
		              "the counters of %s that count this event, mask 0x%" PRIx64
		              ", are taken or absent",
		              pmu->pmu.name, own->event.attr.counters);
	if (own->event.attr.counters)
		free &= own->event.attr.counters;
	own->counter = uncore_place(pmu->box.type, &own->setting, free);
	if (own->counter < pmu->box.counters)
		return true;
	if (free)
		return refuse(error, "only counter 0 of %s counts this event, and it is taken",
		              pmu->pmu.name);
	return refuse(error, "%s has %u counter%s for CPU %u's domain, and none is free",
	              pmu->pmu.name, pmu->box.counters, pmu->box.counters == 1 ? "" : "s",
	              own->event.cpu);
}

static bool open_event(struct event *event, struct error *error)
{
	struct uncore_pmu *pmu = CONTAINER_OF(event->pmu, struct uncore_pmu, pmu);
	struct uncore_event *own = uncore_event_of(event);
	const struct uncore_box *box = &pmu->box;

	own->set = pmu->sets;
	while (!uncore_set_has(own->set, event->cpu))
		own->set++;
	if (!uncore_encode(box->type, &event->attr, &own->setting, error) ||
	    !find_counter(own, error))
		return false;
	own->set->touched = true;
	if (own->setting.filter)
		write_filter(box, own->setting.filter);
	if (box->type->global_msr)
		wrmsr(box->type->global_msr, box->type->global_enable);
	wrmsr(uncore_select_msr(box, own->counter), own->setting.stopped);
	wrmsr(uncore_count_msr(box, own->counter), 0);
	own->set->holders[own->counter] = own;
	event->cpu = own->set->owner;
	return true;
}

const struct uncore_box *uncore_event_box(const struct event *event)
{
	return &CONTAINER_OF(event->pmu, struct uncore_pmu, pmu)->box;
}

unsigned uncore_counter_of(struct event *event)
{
	return uncore_event_of(event)->counter;
}

static uint64_t read_event(struct event *event)
{
	struct uncore_event *own = uncore_event_of(event);
	const uint32_t msr = uncore_count_msr(uncore_event_box(event), own->counter);
	const uint64_t reading = rdmsr(msr);
	const struct uncore_step step =
	        uncore_step(uncore_event_box(event)->type, own->last, reading);

	/* What comes between the read and this write is lost. */
	if (step.rewind)
		wrmsr(msr, 0);
	own->last = step.rewind ? 0 : reading;
	own->last_tsc = tsc_now();
	event->lower_bound |= step.lower_bound;
	event->period.total += step.events;
	return event->period.total;
}

static void poll_event(struct event *event)
{
	if (event->attr.poll_always ||
	    tsc_now() - uncore_event_of(event)->last_tsc > tsc_ticks(POLL_INTERVAL))
		read_event(event);
}

static void set_selects(struct event *leader, bool running)
{
	const struct uncore_box *box = uncore_event_box(leader);

	freeze(box, true);
	for_each_in_group(event, leader) {
		const struct uncore_event *own = uncore_event_of(event);

		wrmsr(uncore_select_msr(box, own->counter),
		      running ? own->setting.running : own->setting.stopped);
	}
	freeze(box, false);
}

static void start_group(struct event *leader)
{
	for_each_in_group(event, leader) {
		struct uncore_event *own = uncore_event_of(event);

		own->last = rdmsr(uncore_count_msr(uncore_event_box(event), own->counter));
		own->last_tsc = tsc_now();
	}
	set_selects(leader, true);
}

static void stop_group(struct event *leader)
{
	set_selects(leader, false);
	for_each_in_group(event, leader)
		read_event(event);
}

static void close_event(struct event *event)
{
	const struct uncore_event *own = uncore_event_of(event);

	own->set->holders[own->counter] = NULL;
	if (!own->setting.filter)
		return;
	for (unsigned i = 0; i < UNCORE_MAX_COUNTERS; i++)
		if (own->set->holders[i] && own->set->holders[i]->setting.filter)
			return;
	write_filter(uncore_event_box(event), 0);
}

const struct pmu_ops uncore_ops = {
        .open = open_event,
        .start = start_group,
        .stop = stop_group,
        .read = read_event,
        .poll = poll_event,
        .close = close_event,
};
