/* One CPU's PEBS, from its CPUID and three MSRs. */
#pragma once

#include "pmu/counters/pure/caps.h"
#include "pmu/pebs/pure/model.h"
#include "pmu/pebs/pure/registers.h"

struct pebs_caps {
	const char *absent; /* NULL if there is PEBS. Else why not, and what to do about it */
	const struct pebs_model *model;
	unsigned format;
	uint64_t counters, least_skid; /* by counter number */
	uint64_t groups;               /* those that a record can be asked to have */
	bool is_trap;                  /* the registers are those after the instruction */
	bool has_registers, has_retire_latency;
	bool registers_fault; /* although it is enumerated */
};

struct pebs_msrs {
	uint64_t perf_capabilities, misc_enable;
	uint64_t microcode; /* 0 if unknown */
};

struct pebs_caps pebs_caps_from_machine(const struct cpuid_source *source,
                                        const struct counter_caps *counters, struct pebs_msrs msrs);

/* Whether a record names the instruction that caused it, and not the one after. */
static inline bool pebs_is_exact(const struct pebs_caps *caps)
{
	return caps->format >= PEBS_FORMAT_EVENTING_IP || !caps->is_trap;
}

/* Such as "eventing-ip,tsc,load-latency". */
struct name_list pebs_feature_names(const struct pebs_caps *caps);
