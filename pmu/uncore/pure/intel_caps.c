#include "pmu/uncore/pure/intel_caps.h"

#include "lib/cpu_models.h"

/* In a select: MSR_UNC_CBO_0_PERFEVTSEL0, MSR_UNC_ARB_PERFEVTSEL0, a CHA's PMON_CTL0 and the like.
 */
#define ENABLE BIT(22) /* EN */
#define UMASK MASK(15, 8)

/* MSR_UNC_PERF_GLOBAL_CTRL, and its bit EN. Meteor Lake has one for each of two tiles. */
#define SKYLAKE_GLOBAL 0xe01
#define ALDER_LAKE_GLOBAL 0x2ff0
#define COMPUTE_TILE_GLOBAL 0x240e
#define SOC_TILE_GLOBAL 0x200e
#define GLOBAL_ENABLE BIT(29)

#define MSR_CLOCK_CONTROL 0x394 /* MSR_UNC_PERF_FIXED_CTRL; MSR_UNC_PERF_FIXED_CTR follows */
#define MSR_CBO_CONFIG 0x396    /* MSR_UNC_CBO_CONFIG */

#define FORMATS(umask, ...)                                              \
	.formats = ((const struct event_format[]){{"event", MASK(7, 0)}, \
	                                          {"umask", (umask)},    \
	                                          {"edge", BIT(18)},     \
	                                          {"inv", BIT(23)},      \
	                                          __VA_ARGS__,           \
	                                          {0}})
#define FILTER(term, high, low)                                             \
	{                                                                   \
		.name = (term), .mask = MASK(high, low), .in_config1 = true \
	}

#define CLIENT(global)                                                 \
	.counter_stride = 1, .enable = ENABLE, .global_msr = (global), \
	.global_enable = GLOBAL_ENABLE
#define CBO(global, threshold_top)                                                     \
	.name = "uncore_cbox", CLIENT(global), .naming = UNCORE_NUMBERED, .width = 44, \
	FORMATS(UMASK, {"cmask", MASK(threshold_top, 24)})
#define ARB(global)                                                                    \
	.name = "uncore_arb", CLIENT(global), .width = 44,                             \
	FORMATS(UMASK, {"cmask", MASK(28, 24)}), .first_counter_events = {0x80, 0x83}, \
	.events = {[UNCORE_TRANSFERS] = KNOWN_EVENT(0x0181)}
#define FIXED_CLOCK(pmu_name, global, msr)                                                         \
	.name = (pmu_name), CLIENT(global), .width = 48, .fixed = true, .runs = {{.base = (msr)}}, \
	.formats = (const struct event_format[]){{"event", MASK(7, 0)}, {0}},                      \
	.events = {[UNCORE_CLOCKS] = KNOWN_EVENT(UNCORE_FIXED_EVENT)}
/* The manual gives the clock 44 bits, and Intel's event lists 48. */
#define CLOCK(global, msr) \
	FIXED_CLOCK("uncore_clock", global, msr), .count_at = 1, .least_width = 44
#define TILE_BOX(pmu_name, global, msr)                                             \
	.name = (pmu_name), CLIENT(global), .naming = UNCORE_NUMBERED, .width = 48, \
	.runs = {{.base = (msr)}}, .box_stride = 0x10, .count_at = 6,               \
	FORMATS(UMASK, {"cmask", MASK(29, 24)})
#define CHA(clock_event)                                                                   \
	.name = "uncore_cha", .naming = UNCORE_NUMBERED, .width = 48, .counter_stride = 1, \
	.count_at = 8, .first_counter_events = {0x11, 0x36},                               \
	.events = {[UNCORE_CLOCKS] = KNOWN_EVENT(clock_event),                             \
	           [UNCORE_READS] = KNOWN_EVENT(0x0350),                                   \
	           [UNCORE_WRITES] = KNOWN_EVENT(0x0c50)}
#define EARLY_CHA                                                                               \
	CHA(0x0000), .select_at = 1, .filter_at = 5, .enable = ENABLE, .box_reset = MASK(1, 0), \
	             .box_freeze = BIT(8)

static const struct uncore_type skylake_cbo = {
        CBO(SKYLAKE_GLOBAL, 28),
        .runs = {{.base = 0x700}, {.first = 7, .base = 0xf70}},
        .box_stride = 0x10,
        .count_at = 6,
        .events = {[UNCORE_LOOKUPS] = KNOWN_EVENT(0x8f34), [UNCORE_MISSES] = KNOWN_EVENT(0x8834)},
};
static const struct uncore_type skylake_arb = {
        ARB(SKYLAKE_GLOBAL),
        .runs = {{.base = 0x3b0}},
        .select_at = 2,
};
static const struct uncore_type skylake_clock = {CLOCK(SKYLAKE_GLOBAL, MSR_CLOCK_CONTROL)};

static const struct uncore_type ice_lake_cbo = {
        CBO(0, 28),
        .runs = {{.base = 0x700}},
        .box_stride = 8,
        .count_at = 2,
};
static const struct uncore_type ice_lake_arb = {
        ARB(0),
        .runs = {{.base = 0x3b1}},
        .select_at = 2,
};
static const struct uncore_type ice_lake_clock = {CLOCK(0, MSR_CLOCK_CONTROL)};

static const struct uncore_type tiger_lake_cbo = {
        CBO(SKYLAKE_GLOBAL, 28),
        .runs = {{.base = 0x700}},
        .box_stride = 8,
        .count_at = 2,
};

/* Erratum ICL068 holds here too: the first ARB counter cannot count requests. */
static const struct uncore_type rocket_lake_arb = {
        ARB(SKYLAKE_GLOBAL),
        .runs = {{.base = 0x3b1}},
        .select_at = 2,
};

static const struct uncore_type alder_lake_cbo = {
        CBO(ALDER_LAKE_GLOBAL, 29),
        .runs = {{.base = 0x2000}},
        .box_stride = 8,
        .count_at = 2,
};
static const struct uncore_type alder_lake_arb = {
        ARB(ALDER_LAKE_GLOBAL),
        .naming = UNCORE_NUMBERED,
        .runs = {{.base = 0x2fd0}},
        .box_stride = 8,
        .count_at = 2,
};
static const struct uncore_type alder_lake_clock = {CLOCK(ALDER_LAKE_GLOBAL, 0x2fde)};

static const struct uncore_type meteor_lake_cbo = {
        TILE_BOX("uncore_cbox", COMPUTE_TILE_GLOBAL, 0x2442)};
static const struct uncore_type meteor_lake_arb = {
        TILE_BOX("uncore_arb", COMPUTE_TILE_GLOBAL, 0x2412),
        .first_counter_events = {0x80, 0x85},
};
static const struct uncore_type meteor_lake_cncu = {
        FIXED_CLOCK("uncore_cncu", COMPUTE_TILE_GLOBAL, 0x2402), .count_at = 6};
static const struct uncore_type meteor_lake_hac_cbo = {
        TILE_BOX("uncore_hac_cbox", SOC_TILE_GLOBAL, 0x2042)};
static const struct uncore_type meteor_lake_hac_arb = {
        TILE_BOX("uncore_hac_arb", SOC_TILE_GLOBAL, 0x2012),
        .events = {[UNCORE_TRANSFERS] = KNOWN_EVENT(0x0181)},
};
static const struct uncore_type meteor_lake_sncu = {
        FIXED_CLOCK("uncore_sncu", SOC_TILE_GLOBAL, 0x2002), .count_at = 6};

static const struct uncore_type skylake_cha = {
        EARLY_CHA,
        .runs = {{.base = 0xe00}},
        .box_stride = 0x10,
        .filters = 2,
        FORMATS(UMASK, {"tid_en", BIT(19)}, {"thresh", MASK(31, 24)}, FILTER("filter_tid", 8, 0),
                FILTER("filter_state", 26, 17), FILTER("filter_rem", 32, 32),
                FILTER("filter_loc", 33, 33), FILTER("filter_all_op", 35, 35),
                FILTER("filter_nm", 36, 36), FILTER("filter_not_nm", 37, 37),
                FILTER("filter_opc0", 50, 41), FILTER("filter_opc1", 60, 51),
                FILTER("filter_nc", 62, 62), FILTER("filter_isoc", 63, 63)),
};

static const struct uncore_type ice_lake_cha = {
        EARLY_CHA,
        .runs = {{.base = 0xe00}, {.first = 18, .base = 0xf0a}, {.first = 34, .base = 0xb60}},
        .box_stride = 0xe,
        .filters = 1,
        FORMATS(UMASK | MASK(57, 32), {"tid_en", BIT(19)}, {"thresh", MASK(31, 24)},
                FILTER("filter_tid", 9, 0)),
};

static const struct uncore_type sapphire_rapids_cha = {
        CHA(0x0001),
        .least_width = 40,
        .runs = {{.base = 0x2000}},
        .box_stride = 0x10,
        .select_at = 2,
        .filter_at = 14,
        .filters = 1,
        .box_reset = MASK(9, 8),
        .box_freeze = BIT(0),
        FORMATS(UMASK | MASK(63, 32), {"tid_en", BIT(16)}, {"thresh", MASK(31, 24)},
                FILTER("filter_tid", 9, 0)),
};

#define CBO_CONFIG                                        \
	{                                                 \
		.msr = MSR_CBO_CONFIG, .mask = MASK(3, 0) \
	}
#define BANK(kind, box_count, counter_count)                                        \
	{                                                                           \
		.type = &(kind), .boxes = (box_count), .counters = (counter_count), \
		.events_confirmed = true                                            \
	}

static const struct uncore_model {
	const enum model_name *models;
	struct slice_register slices;
	bool counts_graphics; /* as a slice: there is one CBo for each core */
	/* The first has a box for each slice, up to the number given here, if `slices` is set. */
	struct uncore_bank banks[UNCORE_MAX_BANKS];
} table[] = {
        {.models = MODELS(SKYLAKE_CLIENT_MODELS),
         .slices = CBO_CONFIG,
         .counts_graphics = true,
         .banks = {BANK(skylake_cbo, 8, 2), BANK(skylake_arb, 1, 2), BANK(skylake_clock, 1, 1)}},
        {.models = MODELS(INTEL_ICE_LAKE, INTEL_ICE_LAKE_L),
         .slices = CBO_CONFIG,
         .banks = {BANK(ice_lake_cbo, 15, 2), BANK(ice_lake_arb, 1, 1),
                   BANK(ice_lake_clock, 1, 1)}},
        {.models = MODELS(INTEL_TIGER_LAKE_L, INTEL_TIGER_LAKE),
         .slices = CBO_CONFIG,
         .banks = {BANK(tiger_lake_cbo, 15, 2), BANK(skylake_arb, 1, 2),
                   BANK(skylake_clock, 1, 1)}},
        {.models = MODELS(INTEL_ROCKET_LAKE),
         .slices = CBO_CONFIG,
         .banks = {BANK(tiger_lake_cbo, 15, 2), BANK(rocket_lake_arb, 1, 1),
                   BANK(skylake_clock, 1, 1)}},
        {.models = MODELS(ALDER_LAKE_MODELS, INTEL_ALDER_LAKE_N),
         .slices = CBO_CONFIG,
         .banks = {BANK(alder_lake_cbo, 15, 2), BANK(alder_lake_arb, 2, 2),
                   BANK(alder_lake_clock, 1, 1)}},
        {.models = MODELS(METEOR_LAKE_MODELS, INTEL_ARROW_LAKE, INTEL_ARROW_LAKE_H),
         .slices = {.msr = MSR_CBO_CONFIG, .mask = MASK(3, 0), .may_read_0 = true},
         .banks = {BANK(meteor_lake_cbo, 15, 2), BANK(meteor_lake_arb, 2, 2),
                   BANK(meteor_lake_cncu, 1, 1), BANK(meteor_lake_hac_cbo, 2, 2),
                   BANK(meteor_lake_hac_arb, 2, 2), BANK(meteor_lake_sncu, 1, 1)}},
        {.models = MODELS(INTEL_LUNAR_LAKE),
         .banks = {BANK(meteor_lake_cbo, 4, 2), BANK(meteor_lake_arb, 2, 2)}},
        {.models = MODELS(INTEL_SKYLAKE_X),
         .slices = {.pci_id = 0x20838086, .pci_offset = 0x9c, .mask = MASK(27, 0)},
         .banks = {BANK(skylake_cha, 28, 4)}},
        {.models = MODELS(INTEL_ICE_LAKE_X, INTEL_ICE_LAKE_D),
         .slices = {.pci_id = 0x345b8086, .pci_offset = 0x9c, .mask = UINT64_MAX},
         .banks = {BANK(ice_lake_cha, 40, 4)}},
        {.models = MODELS(INTEL_SAPPHIRE_RAPIDS, INTEL_EMERALD_RAPIDS),
         .slices = {.msr = 0x2ffe, .mask = MASK(31, 0), .may_read_0 = true},
         .banks = {BANK(sapphire_rapids_cha, 64, 4)}},
};

static const struct uncore_model *find_model(const struct cpu_model *cpu)
{
	for (size_t i = 0; i < ARRAY_SIZE(table) && !cpu->under_hypervisor; i++)
		if (cpu_is(cpu, table[i].models))
			return &table[i];
	return NULL;
}

const struct slice_register *intel_slice_register(const struct cpuid_source *source)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);
	const struct uncore_model *model = find_model(&cpu);

	return model && model->slices.mask ? &model->slices : NULL;
}

static unsigned count_slices(const struct uncore_model *model, const struct cpuid_source *source,
                             uint64_t slice_value)
{
	const uint64_t field = slice_value & model->slices.mask;
	const uint64_t slices = model->slices.msr ? field : (uint64_t)__builtin_popcountll(field);
	const uint64_t cores = bits(cpuid_leaf(source, 0xb, 1).ebx, 15, 0) /
	                       (bits(cpuid_leaf(source, 0xb, 0).ebx, 15, 0) ?: 1);

	return min_u64(model->counts_graphics ? min_u64(slices, cores) : slices,
	               model->banks[0].boxes);
}

struct uncore_caps intel_uncore_caps(const struct cpuid_source *source, uint64_t slice_value)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(source);
	const struct uncore_model *model = find_model(&cpu);
	struct uncore_caps caps = {0};

	if (!model) {
		caps.absent = cpu.under_hypervisor
		                      ? "a guest has no uncore counters: boot on the host"
		                      : "this model is not in the table of uncore registers";
		return caps;
	}
	for (size_t i = 0; i < UNCORE_MAX_BANKS; i++) {
		struct uncore_bank bank = model->banks[i];

		if (i == 0 && model->slices.mask)
			bank.boxes = count_slices(model, source, slice_value);
		uncore_add_bank(&caps, bank);
	}
	if (!caps.count)
		caps.absent = "the register that gives the number of CHAs is hidden or reads 0";
	return caps;
}
