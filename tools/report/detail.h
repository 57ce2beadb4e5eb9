/* The long form of the text report, and the pieces of it that a summary may have room for. */
#pragma once

#include "tools/report/grid.h"
#include "tools/report/report.h"

/* The machine, and the measurements, tables and verdicts of the tests that are shown. */
void detail_print(const struct report *report);

void detail_print_measurements(const struct report *report);

/* The first `rows` rows, out of `of`. */
void detail_print_table(const struct report *report, const struct table *table, unsigned rows,
                        unsigned of);
