/* The timers of known rate: the ACPI PM timer, the HPET and the PIT, in that order of choice. */
#pragma once

#include <stdint.h>

/* The TSC's rate in Hz by the first of them that ticks, whose name goes in *source; else 0. */
uint64_t reference_clock_time_tsc(const char **source);
