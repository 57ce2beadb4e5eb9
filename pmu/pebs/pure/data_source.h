/* The memory fields of a PEBS record, in perf's terms. */
#pragma once

#include "pmu/pebs/pure/model.h"
#include "pmu/pure/data_source.h"

struct pebs_access {
	uint64_t data_src;
	bool has_latency;
	uint64_t latency;             /* in core cycles, for the data to come */
	uint64_t instruction_latency; /* from dispatch; 0 before Alder Lake */
};

struct pebs_access pebs_access_decode(const struct pebs_model *model, enum pebs_memory memory,
                                      uint64_t source, uint64_t latency);

/* "L1", "remote RAM", "unknown" and so on. */
const char *pebs_source_name(uint64_t data_src);
