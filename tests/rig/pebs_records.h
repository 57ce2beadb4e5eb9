/* PEBS for checks and measurements: a precise event that every core has, and its raw records. */
#pragma once

#include "kernel/counting.h"
#include "pmu/pebs/pebs.h"
#include "tests/rig/pebs_code.h"

#define PEBS_MOST_RECORDS 128
#define PEBS_WHOLE_BUFFER UINT32_MAX /* for attr.batch */

/* For `.needs`. */
const char *has_pebs(void);
const char *has_pebs_tsc(void);
const char *has_pebs_group(uint64_t group);

/* The bits of MSR_PEBS_DATA_CFG, or of CFG_C, that this CPU has for snapshots of its counters. */
uint64_t pebs_snapshot_bits(void);

/* Whether this CPU would take the event. */
bool pebs_can_open(struct event_attr attr);

/* Branches; on a core that cannot record those, instructions. No interrupt comes before the buffer
 * is full. */
struct event_attr pebs_loop_attr(uint64_t period);

/* At least that period, and one in which an interrupt arrives long before the next record. */
uint64_t pebs_period_past_skid(uint64_t least);

/* The same event on one counter, or a fixed counter's own event. Its records have any registers. */
struct event_attr pebs_counter_attr(unsigned number, uint64_t period);

/* The turns of pebs_loop() that make so many of its events. */
uint64_t pebs_turns_for(const struct event_attr *attr, uint64_t events);

struct pebs_records {
	size_t count;
	struct pebs_record at[PEBS_MOST_RECORDS];
	uint64_t began, ended; /* by the TSC */
	uint64_t turns;
};

/* The records of the last drain. The test fails if they do not fill it exactly. */
struct pebs_records *pebs_records_drained(void);

/* Runs the loop for that many periods and a half, with the event's group running. */
struct pebs_records *pebs_record_loop(struct event *event, uint64_t periods);

/* The median rise of some value from one record to the next. An interrupt does not move it. */
uint64_t pebs_median_step(const struct pebs_records *records,
                          uint64_t (*value)(const struct pebs_record *record, unsigned which),
                          unsigned which);

static inline bool is_in_pebs_loop(uint64_t ip)
{
	return ip >= (uintptr_t)pebs_loop_top && ip <= (uintptr_t)pebs_loop_branch;
}
