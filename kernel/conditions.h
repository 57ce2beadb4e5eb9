/* The MSRs that c1e=, turbo=, prefetch= and msr= change, on every CPU, for the length of a run. */
#pragma once

#include "lib/error.h"

/* Fills the table `msr_writes`. False refuses the options; what was written still stands. */
bool conditions_apply(struct error *error);

/* Puts back whatever was written, and fills the table `msr_restores`. */
void conditions_restore(void);
