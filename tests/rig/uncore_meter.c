#include "tests/rig/uncore_meter.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/firmware/numa.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"

#define LONGEST_IDLE SECOND

/* Clocks are no traffic. */
#define for_each_traffic_event(name, meter, type)                                               \
	for (enum uncore_meaning(name) = UNCORE_CLOCKS + 1; (name) < UNCORE_MEANINGS; (name)++) \
		if ((meter)->own_event ? (name) == UNCORE_TRANSFERS : (type)->events[name].exists)

struct timed_work {
	const struct uncore_work *work;
	uint64_t ticks;
};

const char *has_memory_events(void)
{
	for_each_uncore_set(set)
		if (uncore_sees_memory(uncore_type_of(set)))
			return NULL;
	return uncore_why_absent() ?: "no event for memory traffic is known on this model";
}

bool uncore_set_is_usable(const struct uncore_set *set)
{
	return cpuset_has(test_usable_cpus(), set->owner) && cpuset_has(&online_cpus, set->owner);
}

static unsigned readings_in(const struct uncore_set *set,
                            bool (*wanted)(const struct uncore_type *type))
{
	if (!wanted(uncore_type_of(set)) || !uncore_set_is_usable(set))
		return 0;
	return uncore_type_of(set)->channels ?: 1;
}

struct uncore_meter uncore_meter_make(bool (*wanted)(const struct uncore_type *type))
{
	struct uncore_meter meter = {0};
	size_t total = 1;

	for_each_uncore_set(set)
		total += readings_in(set, wanted);
	meter.readings = test_memory(total * sizeof(*meter.readings));
	for_each_uncore_set(set)
		for (unsigned channel = 0; channel < readings_in(set, wanted); channel++)
			meter.readings[meter.count++] =
			        (struct uncore_reading){.set = set, .channel = channel};
	return meter;
}

/* A set with nothing open is always tried, so that one that is too small gives its refusal. */
static bool has_room(const struct uncore_meter *meter, const struct uncore_set *set)
{
	unsigned taken = 0, needed = 0;

	for (unsigned i = 0; i < UNCORE_MAX_COUNTERS; i++)
		taken += set->holders[i] != NULL;
	for_each_traffic_event(meaning, meter, uncore_type_of(set))
		needed++;
	return !taken || taken + needed <= set->pmu->box.counters;
}

static void open_reading(const struct uncore_meter *meter, struct uncore_reading *reading)
{
	const struct uncore_type *type = uncore_type_of(reading->set);

	for_each_traffic_event(meaning, meter, type) {
		const uint64_t known = uncore_known_config(type, meaning, reading->channel);
		const uint64_t channel = known & ~type->events[meaning].config;
		struct event *event = open_or_fail(
		        UNCORE_ATTR(reading->set,
		                    meter->own_event ? meter->own_event | channel : known),
		        reading->set->owner, reading->group);

		reading->group = event->leader;
	}
}

/* False if every reading is done. */
static bool open_what_fits(struct uncore_meter *meter)
{
	bool opened = false;

	for_each_reading(reading, meter) {
		if (!reading->done && has_room(meter, reading->set))
			open_reading(meter, reading);
		opened |= reading->group != NULL;
	}
	return opened;
}

static void each_group(const struct uncore_meter *meter, void (*action)(struct event *event))
{
	for_each_reading(reading, meter)
		if (reading->group)
			action(reading->group);
}

/* The group is stopped, so its totals are booked. */
static void take_totals(const struct uncore_meter *meter, const struct uncore_reading *reading,
                        uint64_t totals[])
{
	struct event *event = reading->group;

	for_each_traffic_event(meaning, meter, uncore_type_of(reading->set)) {
		totals[meaning] = event->period.total;
		event = event->next_in_group;
	}
	event_reset(reading->group);
}

static void work_here(void *argument)
{
	struct timed_work *timed = argument;
	const uint64_t start = tsc_now();

	timed->work->run(timed->work->context);
	timed->ticks = tsc_now() - start;
}

static void idle_here(void *argument)
{
	struct timed_work *timed = argument;

	timed->ticks = min_u64(timed->ticks, tsc_ticks(LONGEST_IDLE));
	delay_until(tsc_now() + timed->ticks);
}

static void count_over(struct uncore_meter *meter, struct timed_work *timed, bool busy)
{
	each_group(meter, event_start);
	cpu_call_or_fault(timed->work->cpu, busy ? work_here : idle_here, timed);
	each_group(meter, event_stop);
	for_each_reading(reading, meter) {
		if (!reading->group)
			continue;
		take_totals(meter, reading, busy ? reading->busy : reading->idle);
		*(busy ? &reading->busy_ticks : &reading->idle_ticks) = timed->ticks;
	}
}

void uncore_meter_run(struct uncore_meter *meter, const struct uncore_work *work)
{
	struct timed_work timed = {.work = work};

	for_each_reading(reading, meter)
		reading->done = false;
	while (open_what_fits(meter)) {
		if (work->prepare)
			cpu_call_or_fault(work->cpu, work->prepare, work->context);
		count_over(meter, &timed, true);
		count_over(meter, &timed, false);
		each_group(meter, event_close);
		for_each_reading(reading, meter) {
			reading->done |= reading->group != NULL;
			reading->group = NULL;
		}
		watchdog_feed();
	}
}

struct cpuset cpus_of_node(uint64_t node)
{
	struct cpuset cpus = {0};

	for_each_cpu(cpu, &online_cpus)
		if (numa_node_of(cpu) == node)
			cpuset_add(&cpus, cpu);
	return cpus;
}

unsigned first_usable_cpu(const struct cpuset *cpus)
{
	for_each_cpu(cpu, cpus)
		if (cpuset_has(test_usable_cpus(), cpu))
			return cpu;
	return MAX_CPUS;
}
