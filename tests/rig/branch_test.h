/* What the checks and the measurements of branch records share. */
#pragma once

#include "kernel/counting.h"
#include "kernel/test.h"
#include "pmu/branch/branch.h"

/* For `.needs`. The second leaves out BRS, which records only after a counter's overflow. */
const char *has_branch_records(void);
const char *has_running_branch_records(void);
const char *has_brs(void);

/* Records so many turns of workload_spin(), on top of what is there. */
void record_spin(uint64_t turns);

/*
 * Takes the records, paused and empty, with a filter of `branches=` words. Ends the test if
 * refused.
 */
void test_acquire_branches(unsigned words);

/* After that, before a restore. No document says that AMD's records take any value but 0. */
void test_need_writable_records(void);

/* An event that counts branches, and that every kind can attach a stack to. */
struct event_attr branch_event_attr(uint64_t period, unsigned words);
