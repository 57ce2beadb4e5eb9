/* The parts that the text and HTML reports share. The caller frees what each returns. */
#pragma once

#include "tools/report/grid.h"
#include "tools/report/report.h"

/* How many of `count` rows or cases to show. */
unsigned view_shown(const struct report *report, unsigned count);
unsigned view_rows_shown(const struct report *report, const struct table *table);

/* The machine by topic. */
struct grid *view_machine(const struct run *run);

struct grid *view_table(const struct report *report, const struct table *table, unsigned rows);

/* A GPtrArray of the struct measurement shown, for each name, unit, and start and end points. */
GPtrArray *view_series(const struct report *report);

/* Two rows for each of the first `count` cases: in its unit, and in ns. */
struct grid *view_quantiles(const struct run *run, const GPtrArray *cases, unsigned count,
                            bool with_shapes);

/* False for a table that is there to be plotted or exported, and not read. */
bool view_is_for_reading(const struct table *table);

/* Whether the detail has this table, or the test or measurement of this name. */
bool view_lists(const struct report *report, const struct table *table);
bool view_covers(const struct report *report, const char *name);
