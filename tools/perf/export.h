/* A run's raw samples, as `perf record` would have written them. */
#pragma once

#include "tools/log/run.h"

/* The instructions of the user's own code, and the ELF file in which perf will find them. */
struct perf_code {
	const char *path; /* absolute */
	uint64_t start, end, file_offset;
};

/* The run has a table of samples. `code` may be empty. The caller frees the bytes. */
GString *perf_export(const struct run *run, struct perf_code code);
