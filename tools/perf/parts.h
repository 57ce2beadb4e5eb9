/* What goes into a perf.data file. */
#pragma once

#include "tools/perf/export.h"
#include "tools/perf/file.h"

/* Adds the events, the symbols and the samples. The run has a table of samples. */
void perf_add_samples(struct perf_file *file, const struct run *run, const struct perf_code *code);

/* Describes the machine, and the events that were added. */
void perf_add_features(struct perf_file *file, const struct run *run);
