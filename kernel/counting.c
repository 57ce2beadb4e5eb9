#include "kernel/counting.h"

#include <stdio.h>

#include "kernel/test.h"

const char *has_counters(void)
{
	return this_counter_unit()->absent;
}

const char *has_intel_counters(void)
{
	const bool intel = this_counter_unit()->caps.vendor == VENDOR_INTEL;

	return has_counters() ?: intel ? NULL : "only Intel's counters behave so";
}

const char *has_counter_status(void)
{
	const bool has_status = this_counter_unit()->caps.status_msr;

	return has_counters() ?: has_status ? NULL : "these counters have no global registers";
}

struct event *open_or_fail(const struct event_attr *attr, unsigned cpu, struct event *leader)
{
	struct error error;
	struct event *event = event_open(attr, cpu, leader, &error);

	REQUIRE(event, "%s", error.text);
	return event;
}

struct event *open_here(struct event_attr attr)
{
	return open_or_fail(&attr, this_cpu_number(), NULL);
}

struct event *open_or_skip(const struct event_attr *attr, struct event *leader)
{
	struct error error;
	struct event *event = event_open(attr, this_cpu_number(), leader, &error);

	if (!event)
		test_skip("an event that the test needs was refused: %s", error.text);
	return event;
}

struct event *open_hardware(enum hardware_event id, uint64_t period, struct event *leader)
{
	return open_or_skip(
	        &(struct event_attr){.type = EVENT_TYPE_HARDWARE, .config = id, .period = period},
	        leader);
}

struct event *open_on_counter(enum hardware_event id, unsigned number)
{
	const struct event_attr attr = {
	        .type = EVENT_TYPE_HARDWARE, .config = id, .counters = BIT(number)};
	struct error ignored;

	return event_open(&attr, this_cpu_number(), NULL, &ignored);
}

void on_each_counter(void (*check)(struct counter *counter))
{
	for_each_bit(number, this_counter_unit()->usable) {
		struct event *event = open_on_counter(HARDWARE_INSTRUCTIONS, number)
		                              ?: open_on_counter(HARDWARE_CYCLES, number);

		if (event) {
			check(CONTAINER_OF(event, struct counter, event));
			event_close(event);
		}
	}
}

uint64_t count_call(struct event *event, void (*work)(uint64_t turns), uint64_t turns)
{
	const uint64_t before = event_read(event);

	event_start(event);
	work(turns);
	event_stop(event);
	return event_read(event) - before;
}

uint64_t count_turns(struct event *event, void (*work)(uint64_t turns), uint64_t turns)
{
	uint64_t with = UINT64_MAX;
	uint64_t without = UINT64_MAX;

	for (unsigned run = 0; run < COUNTING_RUNS; run++) {
		with = min_u64(with, count_call(event, work, turns + 1));
		without = min_u64(without, count_call(event, work, 1));
	}
	return with - min_u64(with, without);
}

struct counter_name counter_name(unsigned number)
{
	const bool fixed = counter_is_fixed(number);
	struct counter_name name;

	snprintf(name.text, sizeof(name.text), "%scounter %u", fixed ? "fixed " : "",
	         fixed ? number - FIRST_FIXED_COUNTER : number);
	return name;
}
