#include "tests/rig/counter_registers.h"

#include "pmu/counters/topdown.h"
#include <stdio.h>

#include "kernel/known_code.h"

/* Enough for a reference clock of 24 MHz to tick several times. */
#define SHORT_LOOP 1000
#define EVENTS_TO_OVERFLOW 200
#define MOST_SETTLINGS 50

struct counter_name value_name(unsigned number)
{
	struct counter_name name;

	if (counter_is_fixed(number))
		snprintf(name.text, sizeof(name.text), "IA32_FIXED_CTR%u",
		         number - FIRST_FIXED_COUNTER);
	else
		snprintf(name.text, sizeof(name.text), "%s%u", by_vendor("IA32_PMC", "PERF_CTR"),
		         number);
	return name;
}

struct counter_name select_name(unsigned number)
{
	const unsigned low = 4 * (number % FIRST_FIXED_COUNTER);
	struct counter_name name;

	if (counter_is_fixed(number))
		snprintf(name.text, sizeof(name.text), "IA32_FIXED_CTR_CTRL[%u:%u]", low + 3, low);
	else
		snprintf(name.text, sizeof(name.text), "%s%u",
		         by_vendor("IA32_PERFEVTSEL", "PERF_CTL"), number);
	return name;
}

uint64_t value_of(unsigned number)
{
	return rdmsr(counter_value_msr(counter_caps(), number));
}

void set_value(unsigned number, uint64_t value)
{
	wrmsr(counter_value_msr(counter_caps(), number), value);
}

uint64_t overflow_status(void)
{
	return rdmsr(counter_caps()->status_msr) & this_counter_unit()->usable;
}

/* False if the counter has no busy event. */
static bool find_busy_config(unsigned number, uint64_t *config)
{
	static const enum hardware_event tried[] = {HARDWARE_INSTRUCTIONS, HARDWARE_CYCLES};
	struct counter_event code;
	struct error ignored;

	/* perf's name for a fixed counter is event 0, with a unit mask of its index plus 1. */
	*config = FIELD_PUT(SELECT_UMASK, number - FIRST_FIXED_COUNTER + 1);
	if (counter_is_fixed(number))
		return BIT(number) & ALWAYS_BUSY_FIXED_COUNTERS;
	for (size_t i = 0; i < ARRAY_SIZE(tried); i++) {
		if (counter_event_hardware(counter_caps(), tried[i], &code, &ignored) &&
		    (code.counters & BIT(number))) {
			*config = code.config;
			return true;
		}
	}
	return false;
}

struct event_attr busy_attr(unsigned number)
{
	struct event_attr attr = {.type = EVENT_TYPE_RAW, .counters = BIT(number)};

	find_busy_config(number, &attr.config);
	return attr;
}

uint64_t busy_counters(void)
{
	uint64_t counters = 0;
	uint64_t ignored;

	for_each_bit(number, this_counter_unit()->usable)
		counters |= (uint64_t)find_busy_config(number, &ignored) << number;
	if (!counters)
		test_skip("CPUID lists neither instructions nor cycles as an event");
	return counters;
}

void select_busy(uint64_t counters, uint64_t select_bits)
{
	for_each_bit(number, counters)
		counter_write_select(number, busy_attr(number).config | select_bits);
}

void on_each_busy_counter(void (*check)(struct event *event))
{
	for_each_bit(number, busy_counters()) {
		struct event *event = open_here(busy_attr(number));

		check(event);
		event_close(event);
	}
}

void run_enabled(uint64_t counters)
{
	counters_enable(counters);
	workload_spin(SHORT_LOOP);
	counters_enable(0);
}

uint64_t raise_overflows(uint64_t counters, uint64_t interrupting)
{
	const volatile uint64_t *delivered = &THIS_CPU_POINTER(irq_line)->delivered;
	const uint64_t before = *delivered;

	for_each_bit(number, counters)
		set_value(number, -EVENTS_TO_OVERFLOW & counter_value_mask(counter_caps(), number));
	apic_write(APIC_LVT_PERFORMANCE, VECTOR_TIMED);
	select_busy(counters & ~interrupting, SELECT_KERNEL | SELECT_ENABLE);
	select_busy(interrupting, SELECT_KERNEL | SELECT_ENABLE | SELECT_INTERRUPT);
	counters_enable(counters_enabled() | counters);
	workload_spin(SETTLING_TURNS);
	for (unsigned i = 0; interrupting && *delivered == before && i < MOST_SETTLINGS; i++)
		workload_spin(SETTLING_TURNS);
	return *delivered - before;
}

void end_overflows(uint64_t counters)
{
	counters_enable(0);
	for_each_bit(number, counters)
		counter_write_select(number, 0);
	if (counter_caps()->status_msr)
		counters_clear_status(rdmsr(counter_caps()->status_msr) &
		                      counter_caps()->status_bits);
}

/* Leaves in `least` the lower of what it holds and what each member counts. */
static void count_least(struct event *leader, void (*work)(uint64_t turns), uint64_t turns,
                        struct group_counts *least)
{
	event_reset(leader);
	count_call(leader, work, turns);
	for_each_in_group(event, leader) {
		const unsigned number = counter_of(event)->number;

		if (!(least->counters & BIT(number)) || event_read(event) < least->of[number])
			least->of[number] = event_read(event);
		least->counters |= BIT(number);
	}
}

struct group_counts count_group(struct event *leader, void (*work)(uint64_t turns), uint64_t turns)
{
	struct group_counts with = {0};
	struct group_counts without = {0};

	for (unsigned run = 0; run < COUNTING_RUNS; run++) {
		count_least(leader, work, turns + 1, &with);
		count_least(leader, work, 1, &without);
	}
	for_each_bit(number, with.counters)
		with.of[number] -= min_u64(with.of[number], without.of[number]);
	return with;
}

struct event *fill_group(const struct event_attr *attr, struct event *leader)
{
	struct error ignored;

	for (unsigned i = 0; i < COUNTER_NUMBERS; i++) {
		struct event *member = event_open(attr, this_cpu_number(), leader, &ignored);

		if (!member)
			break;
		leader = leader ?: member;
	}
	return leader;
}

const char *has_topdown(void)
{
	static struct error error;
	struct topdown topdown;

	return topdown_begin(&topdown, &error) ? NULL : error.text;
}
