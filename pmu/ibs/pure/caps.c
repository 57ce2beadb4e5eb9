#include "pmu/ibs/pure/caps.h"

#include "lib/cpu_models.h"

#define CPUID_HAS_IBS BIT(10) /* 0x80000001 ECX */
#define FIRST_IBS_FEATURES (IBS_CAP_FLAGS_VALID | IBS_CAP_FETCH | IBS_CAP_OP)
#define OP_MAX_PERIOD_NARROW 0xffff0
#define OP_MAX_PERIOD_WIDE 0x7fffff0

/* Every row that matches applies. */
static const struct {
	const enum model_name *models;
	uint32_t quirks;
} quirks_by_model[] = {
        {MODELS(AMD_K10), IBS_ERRATUM_420 | IBS_QUIRK_UNASSIGNED_LVT | IBS_QUIRK_BANK_FLAGS},
        {MODELS(AMD_K10, AMD_LLANO, AMD_OROCHI), IBS_QUIRK_RESYNC_FLAGS},
        {MODELS(AMD_K10, AMD_LLANO, AMD_BOBCAT, AMD_OROCHI, AMD_TRINITY, AMD_PILEDRIVER_20H),
         IBS_QUIRK_SHORT_DATA3},
        {MODELS(AMD_OROCHI), IBS_ERRATUM_717},
        {MODELS(AMD_OROCHI, AMD_TRINITY), IBS_ERRATUM_718 | IBS_ERRATUM_719},
        {MODELS(AMD_JAGUAR, AMD_FAMILY_17H, HYGON_DHYANA), IBS_QUIRK_FETCH_ENABLE_EDGE},
        {MODELS(AMD_MILAN),
         IBS_ERRATUM_1197 | IBS_ERRATUM_1238 | IBS_ERRATUM_1293 | IBS_ERRATUM_1347},
};

static uint32_t quirks_of(const struct cpu_model *cpu)
{
	const unsigned zen = amd_zen_generation(cpu);
	uint32_t quirks = 0;

	for (size_t i = 0; i < ARRAY_SIZE(quirks_by_model); i++)
		if (cpu_is(cpu, quirks_by_model[i].models))
			quirks |= quirks_by_model[i].quirks;
	if (zen == 0 && !cpu_is(cpu, MODELS(AMD_EXCAVATOR)))
		quirks |= IBS_QUIRK_NO_FETCH_L2_MISS;
	if (zen == 3)
		quirks |= IBS_QUIRK_NO_HIT_STATE;
	if (zen == 5)
		quirks |= IBS_ERRATUM_1606;
	if (zen >= 6)
		quirks |= IBS_QUIRK_FETCH_NEEDS_PHYSICAL;
	return quirks;
}

struct ibs_caps ibs_caps_of_model(const struct cpu_model *cpu, uint32_t enumerated)
{
	const uint32_t features =
	        enumerated & IBS_CAP_FLAGS_VALID ? enumerated : FIRST_IBS_FEATURES;

	return (struct ibs_caps){
	        .enumerated = enumerated,
	        .features = features,
	        .quirks = quirks_of(cpu),
	        .op_max_period =
	                features & IBS_CAP_WIDE_COUNT ? OP_MAX_PERIOD_WIDE : OP_MAX_PERIOD_NARROW,
	};
}

static const char *why_absent(const struct cpu_model *cpu)
{
	if (cpu->under_hypervisor)
		return "no IBS: the hypervisor does not offer it; boot on the machine itself";
	if (cpu->family < 0x10)
		return "no IBS: it came with family 10h";
	return "IBS is switched off: enable it in the firmware settings "
	       "(the option's name usually contains \"IBS\")";
}

struct ibs_caps ibs_caps_from_cpuid(const struct cpuid_source *source)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);

	if (cpu.vendor != VENDOR_AMD)
		return (struct ibs_caps){.absent = "no IBS: only AMD CPUs have it"};

	const uint32_t enumerated = cpuid_leaf(source, 0x8000001b, 0).eax;

	if (!(cpuid_leaf(source, 0x80000001, 0).ecx & CPUID_HAS_IBS))
		return (struct ibs_caps){.absent = why_absent(&cpu), .enumerated = enumerated};
	return ibs_caps_of_model(&cpu, enumerated);
}

struct name_list ibs_feature_names(const struct ibs_caps *caps)
{
	static const struct bit_name names[] = {
	        {IBS_CAP_FETCH, "fetch"},
	        {IBS_CAP_OP, "op"},
	        {IBS_CAP_OP_COUNT, "op-count"},
	        {IBS_CAP_COUNT_OPS, "count-ops"},
	        {IBS_CAP_BRANCH_TARGET, "branch-target"},
	        {IBS_CAP_WIDE_COUNT, "wide-count"},
	        {IBS_CAP_RIP_INVALID, "rip-invalid"},
	        {IBS_CAP_FUSED_BRANCH, "fused-branch"},
	        {IBS_CAP_FETCH_EXTENDED, "fetch-extended"},
	        {IBS_CAP_DATA4, "op-data4"},
	        {IBS_CAP_ZEN4, "zen4-extensions"},
	        {IBS_CAP_LOAD_LATENCY, "load-latency-filter"},
	        {IBS_CAP_CTL2, "ctl2"},
	        {IBS_CAP_FETCH_LATENCY, "fetch-latency-filter"},
	        {IBS_CAP_ADDRESS_FILTER, "address-filter"},
	        {IBS_CAP_STREAMING_STORE, "streaming-store-filter"},
	        {IBS_CAP_PAGE_SIZE, "dtlb-page-size"},
	};

	return name_list_of_bits(caps->features, names, ARRAY_SIZE(names));
}

struct name_list ibs_errata_names(const struct ibs_caps *caps)
{
	static const struct bit_name names[] = {
	        {IBS_ERRATUM_420, "420"},   {IBS_ERRATUM_717, "717"},   {IBS_ERRATUM_718, "718"},
	        {IBS_ERRATUM_719, "719"},   {IBS_ERRATUM_1197, "1197"}, {IBS_ERRATUM_1238, "1238"},
	        {IBS_ERRATUM_1293, "1293"}, {IBS_ERRATUM_1347, "1347"}, {IBS_ERRATUM_1606, "1606"},
	};

	return name_list_of_bits(caps->quirks, names, ARRAY_SIZE(names));
}
