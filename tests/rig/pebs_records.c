#include "tests/rig/pebs_records.h"

#include <inttypes.h>

#include "kernel/test.h"
#include "lib/stats.h"
#include "pmu/counters/topdown.h"
#include "tests/rig/overflow.h"

const char *has_pebs(void)
{
	return pebs_caps()->absent;
}

const char *has_pebs_tsc(void)
{
	if (has_pebs())
		return has_pebs();
	return pebs_caps()->format >= PEBS_FORMAT_TSC
	               ? NULL
	               : "PEBS records have the TSC only from format 3";
}

const char *has_pebs_group(uint64_t group)
{
	if (has_pebs())
		return has_pebs();
	return pebs_caps()->groups & group ? NULL : "this PEBS has no adaptive records";
}

uint64_t pebs_snapshot_bits(void)
{
	if (pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL)
		return (uint64_t)cpuid(0x23, 4).ebx << 32 & (ARCH_MAY_SNAPSHOT | ARCH_SNAPSHOTS);
	if (pebs_caps()->format < PEBS_FORMAT_SNAPSHOTS || !pebs_caps()->groups)
		return 0;
	return PEBS_GROUP_COUNTERS & (topdown_has_metrics() ? UINT64_MAX : ~PEBS_GROUP_METRICS);
}

bool pebs_can_open(struct event_attr attr)
{
	struct error ignored;
	struct event *event = event_open(&attr, this_cpu_number(), NULL, &ignored);

	if (event)
		event_close(event);
	return event;
}

struct event_attr pebs_loop_attr(uint64_t period)
{
	struct event_attr attr = {.type = EVENT_TYPE_HARDWARE,
	                          .config = HARDWARE_BRANCHES,
	                          .period = period,
	                          .precise_ip = 1,
	                          .batch = PEBS_WHOLE_BUFFER};

	if (!pebs_can_open(attr))
		attr.config = HARDWARE_INSTRUCTIONS;
	return attr;
}

uint64_t pebs_period_past_skid(uint64_t least)
{
	return max_u64(least, 4 * overflow_skid(pebs_loop_attr(least).config) + 1);
}

struct event_attr pebs_counter_attr(unsigned number, uint64_t period)
{
	struct event_attr attr = pebs_loop_attr(period);

	attr.counters = BIT(number);
	attr.record_groups = pebs_caps()->groups & PEBS_GROUP_REGISTERS;
	if (counter_is_fixed(number)) {
		attr.type = EVENT_TYPE_RAW;
		attr.config = FIELD_PUT(SELECT_UMASK, number - FIRST_FIXED_COUNTER + 1);
	}
	return attr;
}

uint64_t pebs_turns_for(const struct event_attr *attr, uint64_t events)
{
	return attr->config == HARDWARE_BRANCHES ? events : events / PEBS_LOOP_INSTRUCTIONS;
}

struct pebs_records *pebs_records_drained(void)
{
	const struct pebs_buffer buffer = pebs_buffer();
	struct pebs_records *records = test_memory(sizeof(*records));

	require_that(buffer.drained, between(1, PEBS_BUFFER_SIZE), "the bytes of PEBS records");
	for (size_t at = 0; at < buffer.drained / 8 && records->count < PEBS_MOST_RECORDS;) {
		const struct pebs_record record = pebs_record_at(
		        pebs_caps()->format, buffer.start + at, buffer.drained / 8 - at);

		REQUIRE(record.qwords,
		        "the PEBS record at byte %zu of %zu begins with 0x%" PRIx64
		        ", and its size fits neither its groups nor the index",
		        8 * at, buffer.drained, buffer.start[at]);
		if (!record.is_padding)
			records->at[records->count++] = record;
		at += record.qwords;
	}
	return records;
}

struct pebs_records *pebs_record_loop(struct event *event, uint64_t periods)
{
	const uint64_t period = event->period.length;
	const uint64_t turns = pebs_turns_for(&event->attr, periods * period + period / 2);
	const uint64_t began = tsc_now();

	event_start(event);
	pebs_loop(turns);
	event_stop(event);

	const uint64_t ended = tsc_now();
	struct pebs_records *records = pebs_records_drained();

	require_that(records->count, at_least(periods / 2),
	             "the PEBS records for %" PRIu64 " periods", periods);
	records->began = began;
	records->ended = ended;
	records->turns = turns;
	return records;
}

uint64_t pebs_median_step(const struct pebs_records *records,
                          uint64_t (*value)(const struct pebs_record *record, unsigned which),
                          unsigned which)
{
	uint64_t steps[PEBS_MOST_RECORDS];

	for (size_t i = 1; i < records->count; i++)
		steps[i - 1] = value(&records->at[i], which) - value(&records->at[i - 1], which);
	return records->count > 1 ? stats_median(steps, records->count - 1) : 0;
}
