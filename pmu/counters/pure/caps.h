/* One CPU's core counters, from its CPUID. */
#pragma once

#include "pmu/counters/pure/model.h"
#include "pmu/pure/name_list.h"

struct counter_caps {
	const char *absent; /* NULL if there are counters. Else why not, and what to do about it */
	enum cpu_vendor vendor;
	const char *pmu_name; /* cpu; on a hybrid part cpu_core, cpu_atom or cpu_lowpower */
	bool hybrid;
	uint32_t core_type; /* on a hybrid part */
	const struct counter_model *model;
	enum unmask_order unmask;
	unsigned version; /* Intel's perfmon version. AMD: 2 with PerfMonV2, else 1 */

	/* By counter number. Alder Lake's P-cores have more than they enumerate. */
	uint64_t counters, enumerated;
	uint64_t reserved; /* those that microcode takes for itself */
	unsigned general_width, fixed_width;
	uint32_t architectural_events; /* a bit for each that is present, in CPUID's order */
	uint64_t config_bits;          /* the bits of a select that an event may set */
	bool has_capabilities_msr;
	bool full_width; /* a write sets all of a general counter, not 32 bits with their sign */

	uint32_t select_msr, counter_msr, fixed_msr,
	        stride;                              /* of the first; from one to the next */
	uint32_t status_msr, control_msr, clear_msr; /* 0 before version 2 */
	uint64_t status_bits; /* those of the status that the driver clears */
};

struct counter_caps counter_caps_from_cpuid(const struct cpuid_source *source);

/* Adds what only IA32_PERF_CAPABILITIES tells. */
void counter_caps_add_capabilities(struct counter_caps *caps, uint64_t perf_capabilities);

/* Such as "v4 general=4 fixed=3 width=48 full-width". */
struct name_list counter_feature_names(const struct counter_caps *caps);

static inline bool counter_is_fixed(unsigned counter)
{
	return counter >= FIRST_FIXED_COUNTER;
}

static inline unsigned counter_width(const struct counter_caps *caps, unsigned counter)
{
	return counter_is_fixed(counter) ? caps->fixed_width : caps->general_width;
}

static inline uint64_t counter_value_mask(const struct counter_caps *caps, unsigned counter)
{
	return BIT(counter_width(caps, counter)) - 1;
}

/* An armed counter is negative, so the sign bit is not part of the period. */
static inline uint64_t counter_max_period(const struct counter_caps *caps, unsigned counter)
{
	return caps->full_width || counter_is_fixed(counter) ? counter_value_mask(caps, counter) / 2
	                                                     : INT32_MAX;
}

static inline uint32_t counter_value_msr(const struct counter_caps *caps, unsigned counter)
{
	return counter_is_fixed(counter)
	               ? caps->fixed_msr + (counter - FIRST_FIXED_COUNTER) * caps->stride
	               : caps->counter_msr + counter * caps->stride;
}

/* General counters only. */
static inline uint32_t counter_select_msr(const struct counter_caps *caps, unsigned counter)
{
	return caps->select_msr + counter * caps->stride;
}

static inline uint32_t counter_rdpmc_index(unsigned counter)
{
	return counter_is_fixed(counter) ? RDPMC_FIXED + counter - FIRST_FIXED_COUNTER : counter;
}

/* Places a fixed counter's bits in the fixed control. */
static inline uint64_t fixed_control_field(unsigned counter, uint64_t field)
{
	return field << 4 * bits(counter - FIRST_FIXED_COUNTER, 3, 0);
}
