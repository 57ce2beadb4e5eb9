#include "pmu/pebs/pure/model.h"

#include "pmu/counters/pure/registers.h"

#define EVENTS(...) ((const uint8_t[]){__VA_ARGS__, 0})

/* Fewer than 16 retire in every cycle, so this counts cycles with an event that is precise. */
#define AS_CYCLES(event) ((event) | SELECT_INVERT | FIELD_PUT(SELECT_THRESHOLD, 16))

#define EARLY_CORE .counters = BIT(0), .cycles = AS_CYCLES(0x00c0)
#define NEHALEM_LINE                                                                        \
	.counters = MASK(3, 0), .cycles = AS_CYCLES(0x00c0), .all_branches_umask = 4,       \
	.events = EVENTS(0x0b, 0x0c, 0x0f, 0xc0, 0xc2, 0xc4, 0xc5, 0xc7, 0xc8, 0xcb, 0xf7), \
	.loads = 0x100b, .has_latency_enable = true
#define PDIR_LINE                                                                                  \
	.counters = MASK(3, 0), .instructions = 0x01c0, .all_branches_umask = 4, .has_pdir = true, \
	.loads = 0x01cd, .has_latency_enable = true
#define PDIR_EVENTS 0xc0, 0xc4, 0xc5, 0xcd, 0xd0, 0xd1, 0xd2, 0xd3
#define TSX_ABORTS 0xc8, 0xc9
#define SANDY_BRIDGE_LINE                                                                  \
	PDIR_LINE, .events = EVENTS(PDIR_EVENTS, 0xc2, 0xd4), .cycles = AS_CYCLES(0x01c2), \
	           .stores = 0x02cd, .store_memory = MEMORY_STORE_PRECISE,                 \
	           .sources = SOURCES_SANDY_BRIDGE
#define ALL_STORES .has_data_address = true, .stores = 0x82d0, .store_memory = MEMORY_STORE_L1
#define SKYLAKE_LINE                                                                    \
	PDIR_LINE, ALL_STORES, .cycles = AS_CYCLES(0x00c0), .sources = SOURCES_SKYLAKE, \
	                       .events = EVENTS(PDIR_EVENTS, TSX_ABORTS, 0xc6, 0xd4)
#define SUNNY_COVE_LINE \
	ALL_STORES, .least_skid = FIXED_COUNTER(0), .loads = 0x01cd, .sources = SOURCES_SKYLAKE
#define PDIST_LINE                                                                         \
	.has_pdist = true, .has_data_address = true, .store_memory = MEMORY_STORE_LATENCY, \
	.has_two_latencies = true
#define COVE_LINE \
	PDIST_LINE, .least_skid = FIXED_COUNTER(0) | BIT(0), .loads = 0x01cd, .stores = 0x02cd
#define GOLDEN_COVE_LINE                                                         \
	COVE_LINE, .instructions_avoid_counter_0 = true, .loads_helper = 0x8203, \
	           .sources = SOURCES_SKYLAKE
#define GOLDMONT_LINE                                              \
	.small = true, .has_data_address = true, .stores = 0x82d0, \
	.store_memory = MEMORY_STORE_ADDRESS
#define MONT_LINE PDIST_LINE, .small = true, .loads = 0x05d0, .stores = 0x06d0

static const struct pebs_model designs[] = {
        {.models = MODELS(CORE_2_MODELS),
         EARLY_CORE,
         .events = EVENTS(0xc0, 0xc1, 0xc5, 0xc7, 0xcb)},
        {.models = MODELS(NEHALEM_MODELS), NEHALEM_LINE, .sources = SOURCES_NEHALEM},
        {.models = MODELS(WESTMERE_MODELS), NEHALEM_LINE, .sources = SOURCES_WESTMERE},
        {.models = MODELS(INTEL_SANDY_BRIDGE, INTEL_SANDY_BRIDGE_X),
         SANDY_BRIDGE_LINE,
         .loads_record_alone = true},
        {.models = MODELS(INTEL_IVY_BRIDGE, INTEL_IVY_BRIDGE_X), SANDY_BRIDGE_LINE},
        {.models = MODELS(HASWELL_MODELS, BROADWELL_MODELS),
         PDIR_LINE,
         ALL_STORES,
         .events = EVENTS(PDIR_EVENTS, TSX_ABORTS, 0xc2),
         .cycles = AS_CYCLES(0x01c2),
         .sources = SOURCES_SANDY_BRIDGE},
        {.models = MODELS(SKYLAKE_CLIENT_MODELS, INTEL_CANNON_LAKE), SKYLAKE_LINE},
        {.models = MODELS(INTEL_SKYLAKE_X), SKYLAKE_LINE, .has_persistent_memory = true},
        {.models = MODELS(SUNNY_COVE_CLIENT_MODELS, INTEL_LAKEFIELD), SUNNY_COVE_LINE},
        {.models = MODELS(INTEL_ICE_LAKE_X, INTEL_ICE_LAKE_D),
         SUNNY_COVE_LINE,
         .has_persistent_memory = true},
        {.models = MODELS(INTEL_SAPPHIRE_RAPIDS, INTEL_EMERALD_RAPIDS, INTEL_GRANITE_RAPIDS,
                          INTEL_GRANITE_RAPIDS_D),
         GOLDEN_COVE_LINE,
         .has_persistent_memory = true},
        {.models = MODELS(ALDER_LAKE_MODELS, METEOR_LAKE_MODELS), GOLDEN_COVE_LINE},
        {.models = MODELS(INTEL_LUNAR_LAKE, INTEL_ARROW_LAKE, INTEL_ARROW_LAKE_H,
                          INTEL_PANTHER_LAKE, INTEL_WILDCAT_LAKE),
         COVE_LINE,
         .sources = SOURCES_LION_COVE},
        /* The codes of their data sources are not known. */
        {.models = MODELS(INTEL_DIAMOND_RAPIDS, INTEL_NOVA_LAKE, INTEL_NOVA_LAKE_L), COVE_LINE},
        {.models = MODELS(INTEL_NOVA_LAKE, INTEL_NOVA_LAKE_L), MONT_LINE},

        {.models = MODELS(BONNELL_MODELS),
         .small = true,
         EARLY_CORE,
         .events = EVENTS(0xc0, 0xc5, 0xcb)},
        {.models = MODELS(SILVERMONT_MODELS, INTEL_KNIGHTS_LANDING, INTEL_KNIGHTS_MILL),
         .small = true,
         EARLY_CORE,
         .events = EVENTS(0xc0, 0xc4, 0xc5, 0x03, 0x04)},
        {.models = MODELS(INTEL_GOLDMONT, INTEL_GOLDMONT_D),
         GOLDMONT_LINE,
         .counters = BIT(0),
         .least_skid = BIT(0),
         .events = EVENTS(0x03, 0x13, 0x3c, 0xc0, 0xc2, 0xc4, 0xc5, 0xd0, 0xd1)},
        {.models = MODELS(INTEL_GOLDMONT_PLUS), GOLDMONT_LINE, .least_skid = BIT(0)},
        {.models = MODELS(TREMONT_MODELS, INTEL_LAKEFIELD),
         GOLDMONT_LINE,
         .least_skid = FIXED_COUNTER(0) | BIT(0)},
        {.models = MODELS(ALDER_LAKE_MODELS, INTEL_ALDER_LAKE_N),
         MONT_LINE,
         .least_skid = FIXED_COUNTER(0) | BIT(0),
         .sources = SOURCES_GRACEMONT},
        {.models = MODELS(METEOR_LAKE_MODELS, INTEL_SIERRA_FOREST, INTEL_GRAND_RIDGE,
                          INTEL_LUNAR_LAKE, INTEL_ARROW_LAKE, INTEL_ARROW_LAKE_H,
                          INTEL_PANTHER_LAKE, INTEL_WILDCAT_LAKE, INTEL_CLEARWATER_FOREST),
         MONT_LINE,
         .least_skid = FIXED_COUNTER(0) | MASK(1, 0),
         .sources = SOURCES_CRESTMONT},
};

/* A hybrid's big core comes first: it is taken where CPUID gives no core type. */
const struct pebs_model *pebs_model_of(const struct cpu_model *cpu, uint32_t core_type)
{
	for (const struct pebs_model *design = designs; design < designs + ARRAY_SIZE(designs);
	     design++)
		if (cpu_is(cpu, design->models) &&
		    (!core_type || design->small == core_type_is_atom(core_type)))
			return design;
	return NULL;
}
