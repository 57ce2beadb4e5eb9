/* What a CPU's branch records can do, from its CPUID. */
#pragma once

#include "lib/cpuid.h"
#include "pmu/pure/name_list.h"

#define BRANCH_MAX_DEPTH 64

enum branch_kind {
	BRANCH_KIND_NONE,
	BRANCH_KIND_LEGACY, /* Intel's model-specific LBR */
	BRANCH_KIND_ARCH,   /* Intel's architectural LBR */
	BRANCH_KIND_AMD_V2, /* LbrExtV2 */
	BRANCH_KIND_BRS,    /* Zen3 branch sampling */
};

/* IA32_PERF_CAPABILITIES[5:0]: the layout of a model-specific record. */
enum lbr_format {
	LBR_FORMAT_OFFSETS_32,
	LBR_FORMAT_LINEAR,
	LBR_FORMAT_EFFECTIVE,
	LBR_FORMAT_FLAGS,
	LBR_FORMAT_FLAGS_TSX,
	LBR_FORMAT_INFO,
	LBR_FORMAT_CYCLES,
	LBR_FORMAT_INFO_NO_TSX,
	LBR_FORMATS,
};

/* How a counter's interrupt can stop the recording. */
enum branch_freeze {
	BRANCH_FREEZE_NONE,
	BRANCH_FREEZE_DISABLES, /* it clears the enable bit, and software sets that again */
	BRANCH_FREEZE_STATUS,   /* it sets bit 58 of the global status, and software clears that */
};

struct branch_caps {
	const char *absent; /* NULL, or why the kind is none */
	enum branch_kind kind;
	unsigned depth;
	uint32_t from_msr, to_msr, info_msr; /* of entry 0; 0 where there is no such register */
	unsigned address_bits;               /* AMD: addresses are extended from this width */
	enum lbr_format format;              /* model-specific LBR only */
	bool format_known;                   /* false: it is the model's usual one */
	enum branch_freeze freeze;

	bool ring_filter, type_filter, call_stack;
	bool has_mispredict, has_cycles, has_type, has_tsx_flags;
	bool tsx;    /* HLE or RTM */
	bool xsaves; /* one XSAVES stores the whole stack */

	bool from_quirk;             /* a write to FROM checks bits 62:61 as sign bits */
	bool jump_filter_hits_calls; /* suppressing jumps removes calls and returns too */
	bool doubles_aborts;         /* a TSX abort is logged twice */
	bool logs_non_branches;      /* erratum 1452 */
};

/* Model-specific LBR gets the model's usual format. */
struct branch_caps branch_caps_from_cpuid(const struct cpuid_source *source);

/* The same, with the value of IA32_PERF_CAPABILITIES. */
struct branch_caps branch_caps_from_machine(const struct cpuid_source *source,
                                            uint64_t perf_capabilities);

/* Gives model-specific LBR this format, and all that follows from it. */
void branch_caps_set_format(struct branch_caps *caps, enum lbr_format format);

/* none, legacy, arch, amd-v2 or brs. */
const char *branch_kind_name(enum branch_kind kind);

struct name_list branch_feature_names(const struct branch_caps *caps);
