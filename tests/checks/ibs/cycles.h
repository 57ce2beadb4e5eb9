/* Core cycles by a core counter: the independent judge of IBS's own counts. */
#pragma once

#include "pmu/event.h"

/* A need: the op engine, and core counters that have been seen to count. */
const char *has_ibs_op_and_cycles(void);

/* Counting, until the test ends. */
struct event *start_cycle_counter(void);
