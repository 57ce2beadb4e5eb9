/* AMD's core designs. Bits 11:8 of an event number are bits 35:32 of a select. */
#include "pmu/counters/pure/model.h"

#define SMI_EVENT 0x2b

static const struct cache_events early_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {0x0040, 0x0141}, [CACHE_PREFETCH] = {0x0267, 0x0167}},
        [CACHE_L1I] = {[CACHE_READ] = {0x0080, 0x0081}, [CACHE_PREFETCH] = {0x014b, 0}},
        [CACHE_LL] = {[CACHE_READ] = {0x037d, 0x037e}, [CACHE_WRITE] = {0x017f, 0}},
        [CACHE_DTLB][CACHE_READ] = {0x0040, 0x0746},
        [CACHE_ITLB][CACHE_READ] = {0x0080, 0x0385},
}};

#define ZEN_TLBS_AND_NODE                                                                         \
	[CACHE_DTLB][CACHE_READ] = {0xff45, 0xf045}, [CACHE_ITLB][CACHE_READ] = {0x0084, 0xff85}, \
	[CACHE_NODE][CACHE_WRITE... CACHE_PREFETCH] = {EVENT_MEANINGLESS, EVENT_MEANINGLESS}

static const struct cache_events zen_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {0x0040, 0xc860}, [CACHE_PREFETCH] = {0xff5a, 0}},
        [CACHE_L1I][CACHE_READ] = {0x0080, 0x0081},
        ZEN_TLBS_AND_NODE,
}};

/* Linux keeps events 0x40, 0x80 and 0x81, which are no longer in these cores' lists. */
static const struct cache_events zen4_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {0x0129, 0xc860}, [CACHE_PREFETCH] = {0xff5a, 0}},
        [CACHE_L1I][CACHE_READ] = {0x100001f8e, 0x10000188e},
        ZEN_TLBS_AND_NODE,
}};

/* Event 0x18E is gone too. */
static const struct cache_events zen6_cache = {{
        [CACHE_L1D] = {[CACHE_READ] = {0x0129, 0xc860}, [CACHE_PREFETCH] = {0xff5a, 0}},
        ZEN_TLBS_AND_NODE,
}};

/* Each unit of the core is wired to some of the counters. */
static const struct placement_rule family_15h_placement[] = {
        {.first = 0x000, .last = 0x00d, .counters = BIT(3)},
        {.first = 0x00e, .last = 0x01f, .counters = MASK(5, 3)},
        {.first = 0x02d, .counters = BIT(3)},
        {.first = 0x0c0, .last = 0x0cf, .counters = MASK(5, 0)},
        {.first = 0x08f, .counters = BIT(0)},
        {.first = 0x0e0, .last = 0x0ff, .refused = true}, /* the northbridge has its own */
        {.first = 0x187, .last = 0x188, .counters = BIT(0)},
        {.first = 0x1c0, .counters = MASK(5, 3)},
        {.first = 0x020, .last = 0xfff, .counters = MASK(2, 0)},
        {0},
};

#define RETIREMENT                                                    \
	[HARDWARE_CYCLES] = 0x0076, [HARDWARE_INSTRUCTIONS] = 0x00c0, \
	[HARDWARE_BRANCHES] = 0x00c2, [HARDWARE_BRANCH_MISSES] = 0x00c3
#define EARLY_EVENTS                                                                        \
	RETIREMENT, [HARDWARE_CACHE_REFERENCES] = 0x077d, [HARDWARE_CACHE_MISSES] = 0x077e, \
	            [HARDWARE_STALLED_FRONTEND] = 0x00d0, [HARDWARE_STALLED_BACKEND] = 0x00d1
#define ZEN_EVENTS \
	RETIREMENT, [HARDWARE_CACHE_REFERENCES] = 0xff60, [HARDWARE_CACHE_MISSES] = 0x0964

static const struct counter_model early = {
        .name = "before Zen",
        .hardware = {EARLY_EVENTS},
        .cache = &early_cache,
};

static const struct counter_model family_15h = {
        .name = "Bulldozer",
        .hardware = {EARLY_EVENTS},
        .cache = &early_cache,
        .placement = family_15h_placement,
};

static const struct counter_model zen1 = {
        .name = "Zen1",
        .hardware = {ZEN_EVENTS, [HARDWARE_STALLED_FRONTEND] = 0x0287,
                     [HARDWARE_STALLED_BACKEND] = 0x0187},
        .cache = &zen_cache,
        .pairs_counters = true,
};

static const struct counter_model zen2 = {
        .name = "Zen2 and Zen3",
        .hardware = {ZEN_EVENTS, [HARDWARE_STALLED_FRONTEND] = 0x00a9},
        .cache = &zen_cache,
        .smi_event = SMI_EVENT,
        .pairs_counters = true,
};

#define ZEN4_LINE                                                      \
	.hardware = {ZEN_EVENTS, [HARDWARE_STALLED_FRONTEND] = 0x00a9, \
	             [HARDWARE_REF_CYCLES] = 0x100000120},             \
	.smi_event = SMI_EVENT, .pairs_counters = true

static const struct counter_model zen4 = {
        .name = "Zen4 and later", ZEN4_LINE, .cache = &zen4_cache};
static const struct counter_model zen6 = {
        .name = "Zen6 and later", ZEN4_LINE, .cache = &zen6_cache};

const struct counter_model *amd_counter_model(const struct cpu_model *cpu)
{
	const unsigned zen = amd_zen_generation(cpu);

	if (zen == 0)
		return cpu_is(cpu, MODELS(AMD_FAMILY_15H)) ? &family_15h : &early;
	if (zen == 1)
		return &zen1;
	if (zen < 4)
		return &zen2;
	return zen < 6 ? &zen4 : &zen6;
}
