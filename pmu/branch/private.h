/* Between the files of the branch-record driver. Each calls only those before it: unit, context,
 * program, then the rest. */
#pragma once

#include "pmu/branch/branch.h"
#include "pmu/branch/pure/registers.h"
#include "pmu/counters/payload.h"

#define BRANCH_MAX_BANKS 3

/* The registers that run one kind of records. 0 where it has none. */
struct branch_controls {
	uint32_t switch_msr, select_msr, top_msr;
	uint32_t thaw_msr; /* it clears bit 58 of the global status */
	uint64_t enable, always;
};

struct branch_unit {
	uint32_t bank_msrs[BRANCH_MAX_BANKS]; /* a snapshot is runs of `depth` MSRs from these */
	unsigned banks;
	struct branch_controls controls;
	unsigned users, running_events;
	struct branch_caps caps;
	struct branch_program program;
};

extern struct branch_unit branch_unit; /* per CPU */
extern struct counter_payload branch_payload;

/* The switch register with recording off, and every bit that is not the driver's as it is. */
uint64_t branch_switched_off(void);

/* Stops recording, and drops every user. */
void branch_turn_off(void);
