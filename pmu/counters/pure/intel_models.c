/* Intel's core designs. */
#include "pmu/counters/pure/intel_cache_events.h"

#define LOW_FOUR 0xf
#define ALL 0xffff

static const struct placement_rule core2_placement[] = {
        {.first = 0x10, .counters = BIT(0)},
        {.first = 0x11, .last = 0x13, .counters = BIT(1)},
        {.first = 0x14, .counters = BIT(0)},
        {.first = 0x18, .counters = BIT(0)},
        {.first = 0x19, .counters = BIT(1)},
        {.first = 0xa1, .counters = BIT(0)},
        {.first = 0xc9, .counters = BIT(0)},
        {.first = 0xcb, .counters = BIT(0)},
        {0},
};

static const struct placement_rule nehalem_placement[] = {
        {.first = 0x40, .last = 0x51, .counters = MASK(1, 0)},
        {.first = 0x60, .counters = BIT(0)},
        {.first = 0x63, .counters = MASK(1, 0)},
        {.first = 0xb3, .counters = BIT(0)},
        {0},
};

/* Sandy Bridge to Broadwell. */
static const struct placement_rule haswell_placement[] = {
        {.first = 0x48, .counters = BIT(2)},
        {.first = 0xa3, .umask = 0x08, .counters = BIT(2)},
        {.first = 0xa3, .umask = 0x0c, .counters = BIT(2)},
        {.first = 0xa3, .counters = LOW_FOUR},
        {.first = 0xc0, .umask = 0x01, .counters = BIT(1)},
        {.first = 0xcd, .counters = BIT(3)},
        {.first = 0xd0, .last = 0xd3, .counters = LOW_FOUR},
        {0},
};

static const struct placement_rule skylake_placement[] = {
        {.first = 0xc0, .umask = 0x01, .counters = BIT(1)},
        {.first = 0xc6, .counters = LOW_FOUR},
        {.first = 0xcd, .counters = LOW_FOUR},
        {.first = 0xd0, .last = 0xd2, .counters = LOW_FOUR},
        {0},
};

static const struct placement_rule ice_lake_placement[] = {
        {.first = 0x2e, .counters = ALL},
        {.first = 0x3c, .counters = ALL},
        {.first = 0x03, .last = 0x8b, .counters = LOW_FOUR},
        {.first = 0xa3, .counters = LOW_FOUR},
        {.first = 0xa8, .last = 0xbd, .counters = LOW_FOUR},
        {.first = 0xd0, .last = 0xf4, .counters = LOW_FOUR},
        {0},
};

static const struct placement_rule golden_cove_placement[] = {
        {.first = 0x2e, .counters = ALL},
        {.first = 0x3c, .counters = ALL},
        {.first = 0x01, .last = 0x8f, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x01, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x02, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x08, .counters = LOW_FOUR},
        {.first = 0xa4, .umask = 0x04, .counters = BIT(0)},
        {.first = 0xa4, .umask = 0x08, .counters = BIT(0)},
        {.first = 0xcd, .umask = 0x02, .counters = BIT(0)},
        {.first = 0xce, .counters = BIT(0)},
        {.first = 0xd0, .last = 0xdf, .counters = LOW_FOUR},
        {0},
};

static const struct placement_rule lion_cove_placement[] = {
        {.first = 0x20, .counters = LOW_FOUR},
        {.first = 0x2a, .last = 0x2b, .counters = LOW_FOUR},
        {.first = 0x48, .umask = 0x01, .counters = BIT(2)},
        {.first = 0x75, .umask = 0x01, .counters = BIT(2)},
        {.first = 0xa3, .umask = 0x08, .counters = BIT(2)},
        {.first = 0xa3, .umask = 0x0c, .counters = BIT(2)},
        {.first = 0xa4, .umask = 0x04, .counters = BIT(0)},
        {.first = 0xa4, .umask = 0x08, .counters = BIT(0)},
        {.first = 0xa4, .umask = 0x10, .counters = BIT(3)},
        {.first = 0xb1, .umask = 0x01, .counters = BIT(3)},
        {.first = 0xcd, .umask = 0x01, .counters = MASK(9, 2)},
        {.first = 0xcd, .umask = 0x02, .counters = MASK(1, 0)},
        {.first = 0xd0, .last = 0xe0, .counters = LOW_FOUR},
        {0},
};

/* What the designs of one line have in common. */
#define BIG_CORE .offcore_events = {0x01b7, 0x01bb}
#define SMALL_CORE .offcore_events = {0x01b7, 0x02b7}
#define HASWELL_LINE                                                          \
	BIG_CORE, .cache = &haswell_cache, .offcore_cache = &haswell_offcore, \
	          .placement = haswell_placement, .precise_min_period = 128, .unmask = UNMASK_LATE
#define SKYLAKE_LINE \
	BIG_CORE, .cache = &skylake_cache, .offcore_cache = &skylake_offcore, .unmask = UNMASK_LATE
#define COVE_LINE                                                                    \
	.offcore_events = {0x012a, 0x012b}, .hardware[HARDWARE_REF_CYCLES] = 0x013c, \
	.cache = &golden_cove_cache, .unmask = UNMASK_LATE
#define MONT_LINE                                                                       \
	SMALL_CORE, .hardware[HARDWARE_REF_CYCLES] = 0x013c, .cache = &gracemont_cache, \
	            .offcore_cache = &gracemont_offcore, .unmask = UNMASK_MID
#define SRF7 (COUNTER_IRET_INSTRUCTIONS | COUNTER_IRET_BRANCHES)
#define GOLDMONT_LINE SMALL_CORE, .cache = &goldmont_cache, .errata = SRF7

static const struct counter_model designs[] = {
        {.name = "Core 2",
         .models = MODELS(0x0f, 0x16, 0x17, 0x1d),
         .cache = &core2_cache,
         .placement = core2_placement},
        /* AAJ80: the architectural event for branch misses is marked absent. */
        {.name = "Nehalem",
         .models = MODELS(0x1a, 0x1e, 0x1f, 0x2e),
         .hardware[HARDWARE_BRANCH_MISSES] = 0x7f89,
         .placement = nehalem_placement,
         .min_period = 32,
         .errata = COUNTER_NEEDS_PRIMING},
        {.name = "Westmere",
         .models = MODELS(0x25, 0x2c, 0x2f),
         BIG_CORE,
         .placement = nehalem_placement,
         .errata = COUNTER_NEEDS_PRIMING},
        {.name = "Sandy Bridge",
         .models = MODELS(0x2a, 0x2d),
         BIG_CORE,
         .placement = haswell_placement,
         .errata = COUNTER_SMT_LEAK,
         .smt_leak_name = "BJ122"},
        {.name = "Ivy Bridge",
         .models = MODELS(0x3a, 0x3e),
         BIG_CORE,
         .placement = haswell_placement,
         .errata = COUNTER_SMT_LEAK,
         .smt_leak_name = "BV98"},
        /* The periods are HSW11's. */
        {.name = "Haswell",
         .models = MODELS(0x3c, 0x3f, 0x45, 0x46),
         HASWELL_LINE,
         .min_period = 32,
         .errata = COUNTER_SMT_LEAK,
         .smt_leak_name = "HSD29"},
        /* The periods are BDM11's and BDM55's. */
        {.name = "Broadwell",
         .models = MODELS(0x3d, 0x47, 0x4f, 0x56),
         HASWELL_LINE,
         .precise_step = 64},
        {.name = "Skylake",
         .models = MODELS(0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6),
         SKYLAKE_LINE,
         .placement = skylake_placement,
         .errata = COUNTER_FORCE_ABORT},
        {.name = "Sunny Cove",
         .models = MODELS(0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7),
         SKYLAKE_LINE,
         .placement = ice_lake_placement},
        {.name = "Golden Cove",
         .models = MODELS(0x8f, 0xcf),
         COVE_LINE,
         .offcore_cache = &sapphire_rapids_offcore,
         .placement = golden_cove_placement},
        {.name = "Golden Cove",
         .models = MODELS(0x97, 0x9a, 0xb7, 0xba, 0xbf),
         .core_type = CORE_TYPE_GOLDEN_COVE,
         COVE_LINE,
         .offcore_cache = &alder_lake_offcore,
         .placement = golden_cove_placement},
        {.name = "Redwood Cove",
         .models = MODELS(0xad, 0xae),
         COVE_LINE,
         .offcore_cache = &sapphire_rapids_offcore,
         .placement = golden_cove_placement},
        {.name = "Redwood Cove",
         .models = MODELS(0xaa, 0xac, 0xb5),
         .core_type = 0x40000002,
         COVE_LINE,
         .offcore_cache = &alder_lake_offcore,
         .placement = golden_cove_placement},
        {.name = "Lion Cove",
         .core_type = 0x40000003,
         COVE_LINE,
         .offcore_cache = &alder_lake_offcore,
         .placement = lion_cove_placement},
        {.name = "Cougar Cove",
         .core_type = 0x40000004,
         COVE_LINE,
         .placement = lion_cove_placement},

        /* Intel gives SRF7 for the small cores up to Crestmont, client parts too. */
        {.name = "Silvermont",
         .models = MODELS(0x37, 0x4a, 0x4c, 0x4d, 0x5a),
         SMALL_CORE,
         .errata = SRF7},
        {.name = "Goldmont", .models = MODELS(0x5c, 0x5f), GOLDMONT_LINE},
        {.name = "Goldmont Plus", .models = MODELS(0x7a), GOLDMONT_LINE},
        {.name = "Tremont",
         .models = MODELS(0x86, 0x96, 0x9c),
         GOLDMONT_LINE,
         .unmask = UNMASK_LATE},
        {.name = "Gracemont",
         .models = MODELS(0xbe),
         .core_type = CORE_TYPE_GRACEMONT,
         MONT_LINE,
         .errata = SRF7},
        {.name = "Crestmont",
         .models = MODELS(0xaf, 0xb6),
         .core_type = CORE_TYPE_CRESTMONT,
         MONT_LINE,
         .errata = SRF7},
        /* No document says which of the two halves Skymont still has. */
        {.name = "Skymont", .core_type = 0x20000003, MONT_LINE, .errata = SRF7},
        {.name = "Darkmont",
         .models = MODELS(0xdd),
         .core_type = 0x20000004,
         MONT_LINE,
         .errata = COUNTER_IRET_INSTRUCTIONS},
};

const struct counter_model *intel_counter_model(const struct cpu_model *cpu, uint32_t core_type)
{
	static const struct counter_model unknown = {.name = "architectural",
	                                             .unmask = UNMASK_LATE};

	for (size_t i = 0; core_type && i < ARRAY_SIZE(designs); i++)
		if (designs[i].core_type == core_type)
			return &designs[i];
	for (size_t i = 0; i < ARRAY_SIZE(designs); i++)
		if (designs[i].models && intel_model_in(cpu, designs[i].models))
			return &designs[i];
	return &unknown;
}
