#include "tools/perf/export.h"

#include "tools/perf/parts.h"

GString *perf_export(const struct run *run, struct perf_code code)
{
	struct perf_file file = perf_file_new();

	perf_add_samples(&file, run, &code);
	perf_add_features(&file, run);

	GString *bytes = perf_file_bytes(&file);

	perf_file_free(&file);
	return bytes;
}
