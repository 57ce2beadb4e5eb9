/* Stopping a function at one instruction boundary, by the trap flag. */
#pragma once

#include "lib/bits.h"

#define STEP_NEVER UINT64_MAX

/*
 * Runs the function, and calls `at_boundary` once it has run `boundary` instructions; the rest
 * then run at full speed. Returns how many were stepped. NMIs can come during `at_boundary`.
 */
uint64_t step_through(void (*function)(void *), uint64_t boundary, void (*at_boundary)(void *),
                      void *context);

/* Where the function was at that boundary. */
uint64_t step_address(void);
