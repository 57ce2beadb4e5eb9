/* Runs the planned events over a workload, and reports their counts or their profile. */
#pragma once

#include "lib/code_module.h"

/* On this CPU, over a benchmark, inside code_protect(); or with NULL over a built-in workload. */
void observe_here(const struct code_benchmark *benchmark);
