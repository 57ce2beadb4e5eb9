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
        {.first = 0x40, .last = 0x48, .counters = MASK(1, 0)},
        {.first = 0x4c, .last = 0x4e, .counters = MASK(1, 0)},
        {.first = 0x51, .last = 0x53, .counters = MASK(1, 0)},
        {.first = 0x60, .counters = BIT(0)},
        {.first = 0x63, .counters = MASK(1, 0)},
        {.first = 0xb3, .counters = BIT(0)},
        {0},
};

static const struct placement_rule sandy_bridge_placement[] = {
        {.first = 0x48, .umask = 0x01, .counters = BIT(2)},
        {.first = 0xa3, .umask = 0x02, .counters = BIT(2)},
        {.first = 0xa3, .umask = 0x06, .counters = BIT(2)},
        {.first = 0xa3, .counters = LOW_FOUR},
        {.first = 0xc0, .umask = 0x01, .counters = BIT(1)},
        {.first = 0xcd, .counters = BIT(3)},
        {.first = 0xd0, .last = 0xd4, .counters = LOW_FOUR},
        {0},
};

/* Ivy Bridge to Broadwell. */
static const struct placement_rule haswell_placement[] = {
        {.first = 0x48, .umask = 0x01, .counters = BIT(2)},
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
        {.first = 0x0d, .last = 0x14, .counters = ALL},
        {.first = 0x5d, .last = 0x5e, .counters = ALL},
        {.first = 0x03, .last = 0x8b, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x04, .counters = ALL},
        {.first = 0xa3, .umask = 0x10, .counters = ALL},
        {.first = 0xa3, .umask = 0x14, .counters = ALL},
        {.first = 0xa3, .counters = LOW_FOUR},
        {.first = 0xb1, .counters = ALL},
        {.first = 0xa8, .last = 0xbd, .counters = LOW_FOUR},
        {.first = 0xec, .counters = ALL},
        {.first = 0xd0, .last = 0xf4, .counters = LOW_FOUR},
        {0},
};

static const struct placement_rule golden_cove_placement[] = {
        {.first = 0x2e, .counters = ALL},
        {.first = 0x3c, .counters = ALL},
        {.first = 0x01, .last = 0x8f, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x01, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x02, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x05, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x06, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x08, .counters = LOW_FOUR},
        {.first = 0xa3, .umask = 0x0c, .counters = LOW_FOUR},
        {.first = 0xa4, .umask = 0x04, .counters = BIT(0)},
        {.first = 0xa4, .umask = 0x08, .counters = BIT(0)},
        {.first = 0xcd, .umask = 0x01, .counters = MASK(7, 1)},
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

/* Panther and Coyote Cove. */
static const struct placement_rule panther_cove_placement[] = {
        {.first = 0x20, .counters = LOW_FOUR},
        {.first = 0x46, .last = 0x48, .counters = LOW_FOUR},
        {.first = 0x75, .last = 0x79, .counters = LOW_FOUR},
        {.first = 0xa4, .umask = 0x04, .counters = BIT(0)},
        {.first = 0xa4, .umask = 0x08, .counters = BIT(0)},
        {.first = 0xb1, .umask = 0x01, .counters = BIT(3)},
        {.first = 0xb2, .counters = LOW_FOUR},
        {.first = 0xcd, .umask = 0x01, .counters = MASK(7, 2)},
        {.first = 0xcd, .umask = 0x02, .counters = MASK(1, 0)},
        {.first = 0xce, .counters = BIT(0)},
        {.first = 0xd0, .last = 0xdf, .counters = LOW_FOUR},
        {0},
};

/* Gracemont to Skymont. */
static const struct placement_rule gracemont_placement[] = {
        {.first = 0xd0, .umask = 0x05, .counters = MASK(1, 0)},
        {0},
};

static const struct placement_rule arctic_wolf_placement[] = {
        {.first = 0x75, .umask = 0x01, .counters = BIT(0)},
        {.first = 0x75, .umask = 0x02, .counters = BIT(1)},
        {.first = 0xd3, .umask = 0x21, .counters = BIT(0)},
        {.first = 0xd3, .umask = 0x22, .counters = BIT(0)},
        {0},
};

/* What the designs of one line have in common. */
#define OFFCORE_EVENTS(...) \
	.offcore_events = {__VA_ARGS__}, .offcore_msr = MSR_INTEL_OFFCORE_RESPONSE
#define BIG_CORE OFFCORE_EVENTS(0x01b7, 0x01bb)
#define SMALL_CORE .small = true, OFFCORE_EVENTS(0x01b7, 0x02b7)
#define HASWELL_LINE                                                          \
	BIG_CORE, .cache = &haswell_cache, .offcore_cache = &haswell_offcore, \
	          .placement = haswell_placement, .precise_min_period = 128, .unmask = UNMASK_LATE
#define SKYLAKE_LINE \
	BIG_CORE, .cache = &skylake_cache, .has_frontend_msr = true, .unmask = UNMASK_LATE
#define COVE_BASE                                                             \
	.hardware[HARDWARE_REF_CYCLES] = 0x013c, .cache = &golden_cove_cache, \
	.has_frontend_msr = true, .unmask = UNMASK_LATE
#define COVE_LINE COVE_BASE, OFFCORE_EVENTS(0x012a, 0x012b)
#define PANTHER_COVE_LINE                                              \
	COVE_BASE, .offcore_events = {0x012a, 0x022a, 0x042a, 0x082a}, \
	           .offcore_msr = MSR_INTEL_OMR, .placement = panther_cove_placement
#define MONT_BASE \
	.hardware[HARDWARE_REF_CYCLES] = 0x013c, .cache = &gracemont_cache, .unmask = UNMASK_MID
#define MONT_LINE MONT_BASE, SMALL_CORE
#define SRF7 (COUNTER_IRET_INSTRUCTIONS | COUNTER_IRET_BRANCHES)
#define GOLDMONT_LINE SMALL_CORE, .cache = &goldmont_cache, .errata = SRF7

/* A hybrid's big core comes first: it is taken where CPUID gives no core type. */
static const struct counter_model designs[] = {
        {.name = "Core 2",
         .models = MODELS(CORE_2_MODELS),
         .cache = &core2_cache,
         .placement = core2_placement},
        /* AAJ80: the architectural event for branch misses is marked absent. */
        {.name = "Nehalem",
         .models = MODELS(NEHALEM_MODELS),
         .hardware[HARDWARE_BRANCH_MISSES] = 0x7f89,
         .placement = nehalem_placement,
         .min_period = 32,
         .errata = COUNTER_NEEDS_PRIMING},
        {.name = "Westmere",
         .models = MODELS(WESTMERE_MODELS),
         BIG_CORE,
         .placement = nehalem_placement,
         .errata = COUNTER_NEEDS_PRIMING},
        {.name = "Sandy Bridge",
         .models = MODELS(INTEL_SANDY_BRIDGE, INTEL_SANDY_BRIDGE_X),
         BIG_CORE,
         .placement = sandy_bridge_placement,
         .errata = COUNTER_SMT_LEAK,
         .smt_leak_name = "BJ122"},
        {.name = "Ivy Bridge",
         .models = MODELS(INTEL_IVY_BRIDGE, INTEL_IVY_BRIDGE_X),
         BIG_CORE,
         .placement = haswell_placement,
         .errata = COUNTER_SMT_LEAK,
         .smt_leak_name = "BV98"},
        /* The periods are HSW11's. */
        {.name = "Haswell",
         .models = MODELS(HASWELL_MODELS),
         HASWELL_LINE,
         .min_period = 32,
         .errata = COUNTER_SMT_LEAK | COUNTER_INEXACT_INSTRUCTIONS,
         .smt_leak_name = "HSD29",
         .inexact_instructions_name = "HSD140"},
        /* The periods are BDM11's and BDM55's. */
        {.name = "Broadwell",
         .models = MODELS(BROADWELL_MODELS),
         HASWELL_LINE,
         .precise_step = 64,
         .errata = COUNTER_INEXACT_INSTRUCTIONS,
         .inexact_instructions_name = "BDM61"},
        {.name = "Skylake",
         .models = MODELS(SKYLAKE_CLIENT_MODELS, INTEL_SKYLAKE_X, INTEL_CANNON_LAKE),
         SKYLAKE_LINE,
         .offcore_cache = &skylake_offcore,
         .placement = skylake_placement,
         .errata = COUNTER_FORCE_ABORT},
        {.name = "Sunny Cove",
         .models = MODELS(SUNNY_COVE_CLIENT_MODELS, INTEL_LAKEFIELD),
         SKYLAKE_LINE,
         .offcore_cache = &skylake_offcore,
         .placement = ice_lake_placement},
        {.name = "Sunny Cove",
         .models = MODELS(INTEL_ICE_LAKE_X, INTEL_ICE_LAKE_D),
         SKYLAKE_LINE,
         .offcore_cache = &ice_lake_server_offcore,
         .placement = ice_lake_placement},
        {.name = "Golden Cove",
         .models = MODELS(INTEL_SAPPHIRE_RAPIDS, INTEL_EMERALD_RAPIDS),
         COVE_LINE,
         .offcore_cache = &sapphire_rapids_offcore,
         .placement = golden_cove_placement},
        {.name = "Golden Cove",
         .models = MODELS(ALDER_LAKE_MODELS),
         .core_type = CORE_TYPE_GOLDEN_COVE,
         COVE_LINE,
         .offcore_cache = LLC_MISSES(0x3fbfc00000),
         .placement = golden_cove_placement},
        {.name = "Redwood Cove",
         .models = MODELS(INTEL_GRANITE_RAPIDS, INTEL_GRANITE_RAPIDS_D),
         COVE_LINE,
         .offcore_cache = &sapphire_rapids_offcore,
         .placement = golden_cove_placement},
        {.name = "Redwood Cove",
         .models = MODELS(METEOR_LAKE_MODELS),
         .core_type = CORE_TYPE_REDWOOD_COVE,
         COVE_LINE,
         .offcore_cache = LLC_MISSES(0x3fbfc00000),
         .placement = golden_cove_placement},
        {.name = "Lion Cove",
         .models = MODELS(INTEL_LUNAR_LAKE),
         .core_type = CORE_TYPE_LION_COVE,
         COVE_LINE,
         .offcore_cache = LLC_MISSES(0x9e7fa000000),
         .placement = lion_cove_placement},
        {.name = "Lion Cove",
         .models = MODELS(INTEL_ARROW_LAKE, INTEL_ARROW_LAKE_H),
         COVE_LINE,
         .offcore_cache = LLC_MISSES(0xfe7f8000000),
         .placement = lion_cove_placement},
        {.name = "Cougar Cove",
         .models = MODELS(INTEL_PANTHER_LAKE, INTEL_WILDCAT_LAKE),
         .core_type = CORE_TYPE_COUGAR_COVE,
         COVE_LINE,
         .offcore_cache = LLC_MISSES(0x9e7fa000000),
         .placement = lion_cove_placement},
        {.name = "Panther Cove",
         .models = MODELS(INTEL_DIAMOND_RAPIDS),
         PANTHER_COVE_LINE,
         .offcore_cache = LLC_RESPONSES(BIT(62), 0xfffff000000000)},
        {.name = "Coyote Cove",
         .models = MODELS(INTEL_NOVA_LAKE, INTEL_NOVA_LAKE_L),
         PANTHER_COVE_LINE,
         .offcore_cache = LLC_RESPONSES(BIT(62), 0xff03f000000000)},

        {.name = "Bonnell", .models = MODELS(BONNELL_MODELS), .small = true},
        /* Intel gives SRF7 for the small cores up to Crestmont, client parts too. */
        {.name = "Silvermont", .models = MODELS(SILVERMONT_MODELS), SMALL_CORE, .errata = SRF7},
        {.name = "Knights Landing",
         .models = MODELS(INTEL_KNIGHTS_LANDING, INTEL_KNIGHTS_MILL),
         SMALL_CORE,
         .errata = SRF7},
        {.name = "Goldmont", .models = MODELS(INTEL_GOLDMONT, INTEL_GOLDMONT_D), GOLDMONT_LINE},
        {.name = "Goldmont Plus", .models = MODELS(INTEL_GOLDMONT_PLUS), GOLDMONT_LINE},
        {.name = "Tremont",
         .models = MODELS(TREMONT_MODELS, INTEL_LAKEFIELD),
         GOLDMONT_LINE,
         .unmask = UNMASK_LATE},
        {.name = "Gracemont",
         .models = MODELS(ALDER_LAKE_MODELS, INTEL_ALDER_LAKE_N),
         .core_type = CORE_TYPE_GRACEMONT,
         MONT_LINE,
         .offcore_cache = LLC_MISSES(0x3f84400000),
         .placement = gracemont_placement,
         .errata = SRF7},
        {.name = "Crestmont",
         .models = MODELS(METEOR_LAKE_MODELS, INTEL_ARROW_LAKE_H, INTEL_SIERRA_FOREST,
                          INTEL_GRAND_RIDGE),
         .core_type = CORE_TYPE_CRESTMONT,
         MONT_LINE,
         .offcore_cache = LLC_MISSES(0x3fbfc00000),
         .placement = gracemont_placement,
         .errata = SRF7},
        /* No document says which of the two halves Skymont still has. */
        {.name = "Skymont",
         .models = MODELS(INTEL_LUNAR_LAKE, INTEL_ARROW_LAKE, INTEL_ARROW_LAKE_H),
         .core_type = CORE_TYPE_SKYMONT,
         MONT_LINE,
         .offcore_cache = LLC_MISSES(0x13fbfc00000),
         .placement = gracemont_placement,
         .errata = SRF7},
        {.name = "Darkmont",
         .models = MODELS(INTEL_PANTHER_LAKE, INTEL_WILDCAT_LAKE),
         .core_type = CORE_TYPE_DARKMONT,
         MONT_LINE,
         .offcore_cache = LLC_MISSES(0x13fbfc00000),
         .errata = COUNTER_IRET_INSTRUCTIONS},
        {.name = "Darkmont",
         .models = MODELS(INTEL_CLEARWATER_FOREST),
         MONT_LINE,
         .offcore_cache = LLC_MISSES(0x33fbfc00000),
         .errata = COUNTER_IRET_INSTRUCTIONS},
        /* No document says that it is free of SRF7. */
        {.name = "Arctic Wolf",
         .models = MODELS(INTEL_NOVA_LAKE, INTEL_NOVA_LAKE_L),
         .small = true,
         MONT_BASE,
         .offcore_events = {0x01b7, 0x02b7, 0x04b7, 0x08b7},
         .offcore_msr = MSR_INTEL_OMR,
         .offcore_by_counter = true,
         .offcore_cache = &arctic_wolf_offcore,
         .placement = arctic_wolf_placement,
         .errata = SRF7},
};

enum fit {
	NO_FIT,
	FITS_CORE_TYPE,
	FITS_MODEL,
	FITS_BOTH,
};

static enum fit fit_of(const struct counter_model *design, const struct cpu_model *cpu,
                       uint32_t core_type)
{
	const bool same_type = core_type && design->core_type == core_type;
	const bool same_line = !core_type || design->small == core_type_is_atom(core_type);

	if (same_line && cpu_is(cpu, design->models))
		return same_type ? FITS_BOTH : FITS_MODEL;
	return same_type ? FITS_CORE_TYPE : NO_FIT;
}

const struct counter_model *intel_counter_model(const struct cpu_model *cpu, uint32_t core_type)
{
	static const struct counter_model unknown = {.name = "architectural",
	                                             .unmask = UNMASK_LATE};
	static const struct counter_model unknown_atom = {
	        .name = "architectural", .small = true, .unmask = UNMASK_MID, .errata = SRF7};
	const struct counter_model *best = core_type_is_atom(core_type) ? &unknown_atom : &unknown;
	enum fit best_fit = NO_FIT;

	for (size_t i = 0; i < ARRAY_SIZE(designs); i++) {
		const enum fit fit = fit_of(&designs[i], cpu, core_type);

		if (fit > best_fit) {
			best = &designs[i];
			best_fit = fit;
		}
	}
	return best;
}
