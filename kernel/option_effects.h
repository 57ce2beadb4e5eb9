/* Warnings of words on the command line that had no effect. */
#pragma once

#include "lib/catalog.h"

/* For an option that this machine cannot honour. */
void report_no_effect(const char *option, const char *why);

/* Once the machine is set up: words for Linux, and options that the machine overrules. */
void option_effects_report_early(void);

/* After each test, and after the last: options whose tests did not run. See `.read_by`. */
void option_effects_note_test(const struct test *test, bool skipped);
void option_effects_report_late(void);
