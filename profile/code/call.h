/* Running a benchmark of the user's, so that whatever it does costs only its own test. */
#pragma once

#include "profile/code/load.h"

/*
 * Sets this CPU and the code's memory up afresh, and calls the function, which may use those
 * below. A fault fails and ends the test, with the benchmark's name.
 */
void code_protect(const struct code_benchmark *benchmark, void (*function)(void *), void *argument);

/* Runs before_NAME() or --asm-init, and then with caches=cold empties the caches. */
void code_prepare(const struct code_benchmark *benchmark);

/* Runs a body that many times, from the prepared registers. Returns the last one's TSC ticks. */
uint64_t code_run(const struct code_benchmark *benchmark, enum code_body body, uint64_t repeats);

/* How long it takes to prepare and run a body once, in TSC ticks. It runs it twice. */
uint64_t code_estimate(const struct code_benchmark *benchmark, enum code_body body);
