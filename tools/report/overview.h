/* The parts of a run's summary, for text and HTML. The caller frees what each returns. */
#pragma once

#include "tools/report/grid.h"
#include "tools/report/report.h"

/* The latencies that say most about a machine, the chief first. NULL-terminated. */
extern const char *const main_latencies[];

/* The family of "ibs.op.rip" is "ibs". It is interned, so not to be freed. */
const char *family_of(const char *test);

/* "PASS: 3 passed, 0 failed, 1 skipped". */
char *overview_verdict(const struct report *report);

/* How many NMIs came; NULL if the run did not end. */
char *overview_nmis(const struct run *run);

/* The CPU, the machine around it and the options. */
struct grid *overview_machine(const struct run *run);

struct grid *overview_families(const struct report *report);

/* In these arrays are struct measurement. Of each name, only the slowest few cases are taken. */
GPtrArray *overview_main_latencies(const struct run *run, unsigned most);
GPtrArray *overview_wanted_measurements(const struct run *run);

/* One row for each measurement. */
struct grid *overview_quantiles(const struct run *run, const GPtrArray *measurements);

/* An array of struct outcome for each reason for a skip, the largest first. */
GPtrArray *overview_skips(const struct report *report);

/* An array of struct outcome for each thing that fails the run: a test, or skips with one reason.
 */
GPtrArray *overview_failures(const struct report *report);

/* "pmc.slots", "lbr.cycles and lbr.depth" or "27 tests of ibs and pmi". */
char *overview_name_tests(const GPtrArray *tests);

bool outcome_has_note(const struct outcome *test, const char *kind);
