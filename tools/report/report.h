/* A run, in each of the forms that `report`, `run` and `capture` print. */
#pragma once

#include <stdio.h>

#include "tools/log/health.h"

#define REPORT_FORMATS "text|json|tap|junit|csv|html"
#define FORMAT_FLAG(target) TEXT_FLAG("format", target, REPORT_FORMATS, "the form of the report")

struct report {
	FILE *out;
	const struct run *run;
	bool in_full; /* text and HTML shorten nothing */
};

/* In the order of REPORT_FORMATS. */
enum report_format {
	REPORT_TEXT,
	REPORT_JSON,
	REPORT_TAP,
	REPORT_JUNIT,
	REPORT_CSV,
	REPORT_HTML,
	REPORT_FORMAT_COUNT,
};

/* Dies on a name that is no format, or on one that this host could not write after the run. */
enum report_format report_choose_format(const char *name);

void report_write(const struct report *report, enum report_format format);

/* Prints the boot's report, says what is wrong with it, and returns the exit status. */
enum status report_boot(const struct boot_log *boot, enum report_format format, bool in_full);

void report_text(const struct report *report);
void report_json(const struct report *report);
void report_tap(const struct report *report);
void report_junit(const struct report *report);
void report_csv(const struct report *report);
void report_html(const struct report *report);
