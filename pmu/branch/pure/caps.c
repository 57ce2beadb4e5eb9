#include "pmu/branch/pure/caps.h"

#include "lib/cpu_models.h"
#include "pmu/branch/pure/registers.h"

#define BRS_DEPTH 16

/* No CPUID leaf describes model-specific LBR. */
static const struct legacy_core {
	const enum model_name *models;
	unsigned depth;
	enum lbr_format format; /* the usual one */
	bool low_msrs;          /* the entries are at 0x40 and 0x60 */
	bool filter, call_stack, jump_filter_hits_calls, doubles_aborts;
	bool understates_format; /* it may report format 1, and writes format 3 */
} legacy_cores[] = {
        {.models = MODELS(CORE_2_MODELS),
         .depth = 4,
         .format = LBR_FORMAT_EFFECTIVE,
         .low_msrs = true},
        {.models = MODELS(BONNELL_MODELS),
         .depth = 8,
         .format = LBR_FORMAT_LINEAR,
         .low_msrs = true},
        {.models = MODELS(SILVERMONT_MODELS),
         .depth = 8,
         .format = LBR_FORMAT_LINEAR,
         .low_msrs = true,
         .filter = true,
         .jump_filter_hits_calls = true},
        {.models = MODELS(NEHALEM_MODELS, WESTMERE_MODELS),
         .depth = 16,
         .format = LBR_FORMAT_FLAGS,
         .filter = true,
         .jump_filter_hits_calls = true},
        {.models = MODELS(INTEL_SANDY_BRIDGE, INTEL_SANDY_BRIDGE_X, INTEL_IVY_BRIDGE,
                          INTEL_IVY_BRIDGE_X),
         .depth = 16,
         .format = LBR_FORMAT_FLAGS,
         .filter = true},
        {.models = MODELS(HASWELL_MODELS),
         .depth = 16,
         .format = LBR_FORMAT_FLAGS_TSX,
         .filter = true,
         .call_stack = true,
         .doubles_aborts = true},
        {.models = MODELS(BROADWELL_MODELS),
         .depth = 16,
         .format = LBR_FORMAT_FLAGS_TSX,
         .filter = true,
         .call_stack = true},
        {.models = MODELS(INTEL_KNIGHTS_LANDING, INTEL_KNIGHTS_MILL),
         .depth = 8,
         .format = LBR_FORMAT_FLAGS,
         .filter = true,
         .understates_format = true},
        {.models = MODELS(SKYLAKE_CLIENT_MODELS, SUNNY_COVE_CLIENT_MODELS, INTEL_SKYLAKE_X,
                          INTEL_CANNON_LAKE, INTEL_ICE_LAKE_X, INTEL_ICE_LAKE_D),
         .depth = 32,
         .format = LBR_FORMAT_INFO,
         .filter = true,
         .call_stack = true},
        {.models = MODELS(INTEL_GOLDMONT, INTEL_GOLDMONT_D),
         .depth = 32,
         .format = LBR_FORMAT_CYCLES,
         .filter = true,
         .call_stack = true},
        {.models = MODELS(TREMONT_MODELS, INTEL_GOLDMONT_PLUS),
         .depth = 32,
         .format = LBR_FORMAT_INFO_NO_TSX,
         .filter = true,
         .call_stack = true},
};

static const struct legacy_core *find_legacy_core(const struct cpu_model *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(legacy_cores); i++)
		if (cpu_is(cpu, legacy_cores[i].models))
			return &legacy_cores[i];
	return NULL;
}

static struct branch_caps none(const char *why, bool tsx)
{
	return (struct branch_caps){.kind = BRANCH_KIND_NONE, .absent = why, .tsx = tsx};
}

void branch_caps_set_format(struct branch_caps *caps, enum lbr_format format)
{
	const bool has_info = format == LBR_FORMAT_INFO || format == LBR_FORMAT_INFO_NO_TSX;

	caps->format = format;
	caps->info_msr = has_info ? MSR_LBR_INFO : 0;
	caps->has_mispredict = format >= LBR_FORMAT_FLAGS;
	caps->has_cycles = format >= LBR_FORMAT_INFO;
	caps->has_tsx_flags =
	        caps->tsx && (format == LBR_FORMAT_FLAGS_TSX || format == LBR_FORMAT_INFO);
	caps->from_quirk = format == LBR_FORMAT_FLAGS_TSX && !caps->tsx;
}

static struct branch_caps legacy_caps(const struct legacy_core *core, bool tsx)
{
	struct branch_caps caps = {
	        .kind = BRANCH_KIND_LEGACY,
	        .depth = core->depth,
	        .from_msr = core->low_msrs ? MSR_LBR_CORE_FROM : MSR_LBR_FROM,
	        .to_msr = core->low_msrs ? MSR_LBR_CORE_TO : MSR_LBR_TO,
	        .ring_filter = core->filter,
	        .type_filter = core->filter,
	        .call_stack = core->call_stack,
	        .tsx = tsx,
	        .jump_filter_hits_calls = core->jump_filter_hits_calls,
	        .doubles_aborts = core->doubles_aborts,
	};

	branch_caps_set_format(&caps, core->format);
	return caps;
}

static bool has_xsave_component(const struct cpuid_source *source, unsigned depth)
{
	const struct cpuid_regs features = cpuid_leaf(source, 0xd, 1);

	return (features.eax & CPUID_XSAVES) && (features.ecx & BIT(XSAVE_LBR_COMPONENT)) &&
	       depth <= BRANCH_MAX_DEPTH &&
	       cpuid_leaf(source, 0xd, XSAVE_LBR_COMPONENT).eax == XSAVE_LBR_SIZE(depth);
}

static struct branch_caps arch_caps(const struct cpuid_source *source, bool tsx)
{
	const struct cpuid_regs leaf = cpuid_leaf(source, 0x1c, 0);
	const uint64_t depths = bits(leaf.eax, 7, 0); /* bit n: depth 8(n + 1) */
	const unsigned depth = 8 * ceil_log2(depths + 1);

	if (!depths)
		return none("CPUID leaf 0x1c lists no LBR depth", tsx);
	return (struct branch_caps){
	        .kind = BRANCH_KIND_ARCH,
	        .depth = depth,
	        .xsaves = has_xsave_component(source, depth),
	        .from_msr = MSR_ARCH_LBR_FROM,
	        .to_msr = MSR_ARCH_LBR_TO,
	        .info_msr = MSR_ARCH_LBR_INFO,
	        .ring_filter = leaf.ebx & BIT(0),
	        .type_filter = leaf.ebx & BIT(1),
	        .call_stack = leaf.ebx & BIT(2),
	        .has_mispredict = leaf.ecx & BIT(0),
	        .has_cycles = leaf.ecx & BIT(1),
	        .has_type = leaf.ecx & BIT(2),
	        .has_tsx_flags = tsx,
	        .tsx = tsx,
	};
}

static enum branch_freeze intel_freeze(const struct cpu_model *cpu, unsigned perfmon_version)
{
	const bool early_bonnell = cpu_is(cpu, MODELS(INTEL_BONNELL)) && cpu->stepping < 10;

	if (early_bonnell)
		return BRANCH_FREEZE_NONE;
	return perfmon_version < 4 ? BRANCH_FREEZE_DISABLES : BRANCH_FREEZE_STATUS;
}

static struct branch_caps intel_caps(const struct cpuid_source *source, const struct cpu_model *cpu)
{
	const struct cpuid_regs features = cpuid_leaf(source, 7, 0);
	const bool tsx = features.ebx & (BIT(4) | BIT(11)); /* HLE, RTM */
	const bool architectural = features.edx & BIT(19);
	const unsigned perfmon_version = bits(cpuid_leaf(source, 0xa, 0).eax, 7, 0);
	const struct legacy_core *core = find_legacy_core(cpu);

	if (!architectural && !core)
		return none("the CPU has no architectural LBR, and no LBR is known for its model",
		            tsx);
	if (perfmon_version < 2)
		return none("CPUID leaf 0xa shows no PMU of version 2 or later, and so no LBR",
		            tsx);

	struct branch_caps caps = architectural ? arch_caps(source, tsx) : legacy_caps(core, tsx);

	caps.freeze = intel_freeze(cpu, perfmon_version);
	return caps;
}

static struct branch_caps amd_caps(const struct cpuid_source *source, const struct cpu_model *cpu)
{
	const struct cpuid_regs sizes = cpuid_leaf(source, 0x80000008, 0);
	const struct cpuid_regs perfmon = cpuid_leaf(source, 0x80000022, 0);
	const uint64_t v2_features = BIT(0) | BIT(1); /* PerfMonV2, LbrExtV2 */
	struct branch_caps caps = {
	        .depth = bits(perfmon.ebx, 9, 4),
	        .from_msr = MSR_AMD_BRANCH_FROM,
	        .to_msr = MSR_AMD_BRANCH_TO,
	        .address_bits = bits(sizes.eax, 15, 8) == 57 ? 57 : 48,
	};

	if ((perfmon.eax & v2_features) == v2_features && caps.depth) {
		caps.kind = BRANCH_KIND_AMD_V2;
		caps.freeze = perfmon.eax & BIT(2) ? BRANCH_FREEZE_STATUS : BRANCH_FREEZE_NONE;
		caps.ring_filter = caps.type_filter = caps.has_mispredict = true;
		caps.logs_non_branches = cpu_is(cpu, MODELS(AMD_GENOA));
		return caps;
	}
	if (cpu_is(cpu, MODELS(AMD_FAMILY_19H)) && (sizes.ebx & BIT(31))) {
		caps.kind = BRANCH_KIND_BRS;
		caps.depth = BRS_DEPTH;
		return caps;
	}
	return none("CPUID shows neither LbrExtV2 (Zen4 and later) nor BRS (Zen3)", false);
}

struct branch_caps branch_caps_from_cpuid(const struct cpuid_source *source)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);

	if (cpu.vendor == VENDOR_INTEL)
		return intel_caps(source, &cpu);
	if (cpu.vendor == VENDOR_AMD)
		return amd_caps(source, &cpu);
	return none("branch records are known for Intel and AMD only", false);
}

struct branch_caps branch_caps_from_machine(const struct cpuid_source *source,
                                            uint64_t perf_capabilities)
{
	struct branch_caps caps = branch_caps_from_cpuid(source);

	if (caps.kind != BRANCH_KIND_LEGACY)
		return caps;

	const struct cpu_model cpu = cpu_model_from_cpuid(source);
	const struct legacy_core *core = find_legacy_core(&cpu);
	uint64_t format = FIELD_GET(PERF_CAPABILITIES_LBR_FORMAT, perf_capabilities);

	if (format >= LBR_FORMATS)
		return none("IA32_PERF_CAPABILITIES gives an unknown LBR format", caps.tsx);
	/* Only the oldest cores have a format 0. KVM reports it to a guest that gets no LBR. */
	if (format == LBR_FORMAT_OFFSETS_32 && core->filter)
		return none("IA32_PERF_CAPABILITIES gives no LBR format", caps.tsx);
	if (format == LBR_FORMAT_LINEAR && core->understates_format)
		format = LBR_FORMAT_FLAGS;
	branch_caps_set_format(&caps, format);
	caps.format_known = true;
	return caps;
}

const char *branch_kind_name(enum branch_kind kind)
{
	static const char *const names[] = {
	        [BRANCH_KIND_NONE] = "none", [BRANCH_KIND_LEGACY] = "legacy",
	        [BRANCH_KIND_ARCH] = "arch", [BRANCH_KIND_AMD_V2] = "amd-v2",
	        [BRANCH_KIND_BRS] = "brs",
	};

	return names[kind];
}

struct name_list branch_feature_names(const struct branch_caps *caps)
{
	const struct bit_name features[] = {
	        {caps->ring_filter, "ring-filter"},
	        {caps->type_filter, "type-filter"},
	        {caps->call_stack, "call-stack"},
	        {caps->freeze != BRANCH_FREEZE_NONE, "freeze"},
	        {caps->has_mispredict, "mispredict"},
	        {caps->has_cycles, "cycles"},
	        {caps->has_type, "type"},
	        {caps->has_tsx_flags, "tsx-flags"},
	        {caps->from_quirk, "from-quirk"},
	};

	return name_list_of_bits(true, features, ARRAY_SIZE(features));
}
