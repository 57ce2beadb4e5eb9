/* A run, in each of the forms that `report`, `run` and `capture` print. */
#pragma once

#include <stdio.h>

#include "tools/gate/gate.h"
#include "tools/log/health.h"
#include "tools/report/emit.h"

#define REPORT_FORMATS "text|json|tap|junit|csv|html"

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

struct report {
	FILE *out;
	const struct run *run;
	bool in_full;      /* text and HTML shorten nothing */
	const char *shown; /* globs: text and HTML give the detail of these tests alone; or NULL */
	const char *machine; /* the name of the log, or NULL */
	bool among_others;   /* the run is one of several in the output */
	const struct judgement *judgement;
};

/* With no judgement, the run is judged by its own verdicts. */
void report_write(const struct report *report, enum report_format format);

void report_text(const struct report *report);
void report_json(const struct report *report);
void report_tap(const struct report *report);
void report_junit(const struct report *report);
void report_csv(const struct report *report);
void report_html(const struct report *report);

/* The parts of those, for several runs in one output. */
#define TAP_HEAD "TAP version 13\n"
#define JUNIT_HEAD "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
#define JUNIT_FOOT "</testsuites>\n"

void json_emit_run(struct emitter *json, const struct report *report);
unsigned tap_print_points(const struct report *report, unsigned last_number); /* the new last */
void junit_print_suite(const struct report *report);
void csv_print_headings(FILE *out);
void csv_print_rows(const struct report *report);
