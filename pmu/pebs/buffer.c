/* The buffer, and the registers that point the hardware at it: the debug store's, or its own. */
#include "arch/x86/memory/memory.h"
#include "arch/x86/memory/pages.h"
#include "pmu/pebs/private.h"

/* The DS area's page, the buffer, aligned to its size, and a page after it. */
#define MEMORY_SIZE (2 * PEBS_BUFFER_SIZE + PAGE_SIZE)
#define SLACK_RECORDS 16 /* room for those that come between the threshold and its interrupt */
#define BATCHES_IN_A_RING 4
#define FIXED_RESETS 8
#define FIXED_RESETS_FROM_FORMAT_5 32

PER_CPU struct pebs_unit pebs_unit;

bool pebs_buffer_open(struct pebs_unit *unit, struct error *error)
{
	const size_t smallest = 8 * pebs_record_qwords(unit->caps.format, 0);
	char *memory = memory_borrow_in(ANYWHERE, MEMORY_SIZE, PEBS_BUFFER_SIZE);

	if (!memory)
		return refuse(error, "no memory for the PEBS buffer");
	memset(memory, 0, MEMORY_SIZE);
	unit->buffer = (uint64_t *)(memory + PEBS_BUFFER_SIZE);
	unit->area = (struct ds_area *)(memory + PEBS_BUFFER_SIZE - PAGE_SIZE);
	unit->area->base = unit->area->index = (uintptr_t)unit->buffer;
	unit->area->absolute_maximum = unit->area->threshold =
	        unit->area->base + PEBS_BUFFER_SIZE / smallest * smallest;
	unit->threshold = PEBS_BUFFER_SIZE;
	unit->drained = 0;
	if (!is_architectural(unit)) {
		wrmsr(MSR_DS_AREA, (uintptr_t)unit->area);
		return true;
	}
	wrmsr(MSR_PEBS_BASE, ram_physical(unit->buffer) | PEBS_BUFFER_ORDER);
	pebs_rewind(unit);
	return true;
}

void pebs_buffer_close(struct pebs_unit *unit)
{
	pebs_turn_off(unit);
	memory_return((char *)unit->buffer - PEBS_BUFFER_SIZE, MEMORY_SIZE);
}

NMI_CODE size_t pebs_bytes_written(const struct pebs_unit *unit)
{
	if (is_architectural(unit))
		return rdmsr(MSR_PEBS_INDEX) & INDEX_OFFSET;
	return ONCE(unit->area->index) - unit->area->base;
}

NMI_CODE void pebs_rewind(const struct pebs_unit *unit)
{
	if (is_architectural(unit))
		wrmsr(MSR_PEBS_INDEX,
		      INDEX_ENABLE | FIELD_PUT(INDEX_THRESHOLD, unit->threshold / INDEX_UNIT));
	else
		ONCE(unit->area->index) = unit->area->base;
}

/* A record that lacks the time, or needs more than it holds, is taken at once. */
static uint64_t batch_of(const struct pebs_unit *unit, const struct recording *recording)
{
	const struct event *event = &recording->counter->event;

	if (event->attr.batch)
		return event->attr.batch;
	if (unit->caps.format < PEBS_FORMAT_TSC || recording->counter->capture)
		return 1;
	return max_u64((event->ring.index_mask + 1) / BATCHES_IN_A_RING, 1);
}

static size_t record_size(const struct pebs_unit *unit, const struct recording *recording)
{
	const uint64_t own = recording->request.groups;

	return 8 * pebs_record_qwords(unit->caps.format,
	                              own && !is_architectural(unit) ? unit->groups : own);
}

static size_t choose_threshold(const struct pebs_unit *unit)
{
	size_t threshold = PEBS_BUFFER_SIZE;

	for_each_bit(number, unit->running) {
		const size_t size = record_size(unit, unit->recordings[number]);
		const uint64_t room = PEBS_BUFFER_SIZE / size - SLACK_RECORDS;

		threshold = min_u64(threshold,
		                    size * min_u64(batch_of(unit, unit->recordings[number]), room));
	}
	return threshold;
}

/* The counter is reloaded so that a record comes once in each period, its arming included. */
static uint64_t reset_value(const struct recording *recording)
{
	const struct period *period = &recording->counter->event.period;
	const bool can_be_shorter = period->limits.step == 1 && period->length > period->limits.min;

	return -(period->length - (can_be_shorter ? recording->arming : 0)) &
	       recording->counter->value_mask;
}

uint32_t pebs_cfg_c_msr(unsigned number)
{
	return counter_value_msr(&this_counter_unit()->caps, number) + CFG_C_AFTER_COUNTER;
}

static void configure_architectural(const struct pebs_unit *unit)
{
	for_each_bit(number, unit->caps.counters) {
		const struct recording *recording = unit->recordings[number];

		wrmsr(pebs_cfg_c_msr(number),
		      !(unit->running & BIT(number))
		              ? 0
		              : ARCH_BASIC | pebs_architectural_groups(recording->request.groups) |
		                        (reset_value(recording) & ARCH_RELOAD));
	}
}

static void configure_debug_store(const struct pebs_unit *unit)
{
	const unsigned first_fixed = unit->caps.format < PEBS_FORMAT_MORE_COUNTERS
	                                     ? FIXED_RESETS
	                                     : FIXED_RESETS_FROM_FORMAT_5;
	uint64_t enable = unit->running;

	for_each_bit(number, unit->running) {
		const struct recording *recording = unit->recordings[number];
		const unsigned slot = counter_is_fixed(number)
		                              ? first_fixed + number - FIRST_FIXED_COUNTER
		                              : number;

		unit->area->resets[slot] = reset_value(recording);
		if (recording->request.latency_threshold && unit->caps.model->has_latency_enable)
			enable |= PEBS_ENABLE_LOAD_LATENCY(number);
		if (recording->request.memory == MEMORY_STORE_PRECISE)
			enable |= PEBS_ENABLE_PRECISE_STORE;
	}
	unit->area->threshold = unit->area->base + unit->threshold;
	if (unit->caps.groups)
		wrmsr(MSR_PEBS_DATA_CFG, unit->groups);
	wrmsr(MSR_PEBS_ENABLE, enable);
}

void pebs_configure(struct pebs_unit *unit)
{
	unit->groups = 0;
	for_each_bit(number, unit->running)
		unit->groups |= unit->recordings[number]->request.groups;
	unit->threshold = choose_threshold(unit);
	pebs_rewind(unit);
	if (is_architectural(unit))
		configure_architectural(unit);
	else
		configure_debug_store(unit);
}

void pebs_turn_off(const struct pebs_unit *unit)
{
	if (!is_architectural(unit)) {
		wrmsr(MSR_PEBS_ENABLE, 0);
		wrmsr(MSR_DS_AREA, 0);
		return;
	}
	for_each_bit(number, unit->caps.counters)
		wrmsr(pebs_cfg_c_msr(number), 0);
	wrmsr(MSR_PEBS_INDEX, 0);
	wrmsr(MSR_PEBS_BASE, 0);
}

struct pebs_buffer pebs_buffer(void)
{
	const struct pebs_unit *unit = this_pebs_unit();

	return (struct pebs_buffer){.start = unit->buffer,
	                            .written = pebs_bytes_written(unit),
	                            .threshold = unit->threshold,
	                            .drained = unit->drained};
}
