/* The parts that the text and HTML reports share. The caller frees what each returns. */
#pragma once

#include "tools/report/grid.h"
#include "tools/report/report.h"

/* How many of `count` rows or cases to show. */
unsigned view_shown(const struct report *report, unsigned count);
unsigned view_rows_shown(const struct report *report, const struct table *table);

/* "3 passed, 0 failed, 1 skipped", and the NMIs. */
char *view_summary(const struct run *run);

/* The machine by topic. */
struct grid *view_machine(const struct run *run);

struct grid *view_table(const struct report *report, const struct table *table);

/* A GPtrArray of struct measurement for each name, unit, and start and end points. */
GPtrArray *view_families(const struct run *run);

/* Two rows for each of the first `count` cases: in its unit, and in ns. */
struct grid *view_quantiles(const struct run *run, const GPtrArray *family, unsigned count,
                            bool with_shapes);

/* False for a table that is there to be plotted or exported, and not read. */
bool view_lists(const struct report *report, const struct table *table);
