#include "sim/units/pebs_models.h"

#include <string.h>

#include "sim/machine/leaves.h"

#define CAPABILITY_TRAP BIT(6)
#define CAPABILITY_REGISTERS BIT(7)
#define CAPABILITY_FORMAT BITS(11, 8)
#define CAPABILITY_BASELINE BIT(14)
#define CAPABILITY_RETIRE_LATENCY BIT(17)

#define ANY UINT64_MAX
#define FIXED_0 BIT(32)

#define CACHES [SOURCE_L1] = {1}, [SOURCE_L2] = {3}, [SOURCE_L3] = {4}
#define MEMORY [SOURCE_DRAM] = {0xa, 0xb}, [SOURCE_IO] = {0xf}
#define BIG_CORE_FLAGS .stlb_miss = BIT(4), .locked = BIT(5)

static const struct pebs_sources nehalem_sources = {{CACHES, [SOURCE_PEER] = {6, 9}, MEMORY}};
static const struct pebs_sources sandy_bridge_sources = {{CACHES, [SOURCE_PEER] = {7, 9}, MEMORY},
                                                         BIG_CORE_FLAGS};
static const struct pebs_sources skylake_sources = {{CACHES, [SOURCE_PEER] = {7, 0xd}, MEMORY},
                                                    BIG_CORE_FLAGS};
static const struct pebs_sources gracemont_sources = {
        {CACHES, [SOURCE_PEER] = {6, 9}, MEMORY}, .stlb_miss = BIT(5), .locked = BIT(4)};
static const struct pebs_sources crestmont_sources = {
        {CACHES, [SOURCE_PEER] = {8, 0xd}, MEMORY}, .stlb_miss = BIT(6), .locked = BIT(5)};
static const struct pebs_sources lion_cove_sources = {{[SOURCE_L1] = {1},
                                                       [SOURCE_L2] = {5},
                                                       [SOURCE_L3] = {8},
                                                       [SOURCE_PEER] = {0xd, 0xf},
                                                       [SOURCE_DRAM] = {0x11, 0x11}},
                                                      .stlb_miss = BIT(10),
                                                      .locked = BIT(11)};

static const struct pebs_core core_2 = {.counters = BIT(0), .precise = "\xc0\xc1\xc5\xc7\xcb"};

static const struct pebs_core silvermont = {
        .counters = BIT(0), .precise = "\xc0\xc4\xc5\x04", .no_addresses = true};

static const struct pebs_core nehalem = {
        .counters = BITS(3, 0),
        .precise = "\xc0\xc2\xc4\xc5\xc7\xcb\x0b\x0f\xf7",
        .load_latency = {0x100b, BITS(3, 0)},
        .latency_enable = true,
        .sources = &nehalem_sources,
        .no_addresses = true,
};

#define SANDY_BRIDGE_TO_SKYLAKE                                                           \
	.counters = BITS(3, 0), .all_branches_are_umask_4 = true, .latency_enable = true, \
	.stores_give_hits = true

static const struct pebs_core sandy_bridge = {
        SANDY_BRIDGE_TO_SKYLAKE,          .precise = "\xc0\xc2\xc4\xc5\xcd\xd0\xd1\xd2",
        .load_latency = {0x01cd, BIT(3)}, .stores = {0x02cd, BIT(3)},
        .store_enable = BIT(63),          .no_addresses = true,
        .sources = &sandy_bridge_sources,
};

static const struct pebs_core haswell = {
        SANDY_BRIDGE_TO_SKYLAKE,          .precise = "\xc0\xc2\xc4\xc5\xcd\xd0\xd1\xd2\xd3",
        .load_latency = {0x01cd, ANY},    .stores = {0x82d0, ANY},
        .sources = &sandy_bridge_sources,
};

static const struct pebs_core skylake = {
        SANDY_BRIDGE_TO_SKYLAKE,       .precise = "\xc0\xc4\xc5\xcd\xd0\xd1\xd2\xd3",
        .load_latency = {0x01cd, ANY}, .stores = {0x82d0, ANY},
        .sources = &skylake_sources,
};

static const struct pebs_core ice_lake = {
        .counters = ANY,
        .load_latency = {0x01cd, ANY},
        .stores = {0x82d0, ANY},
        .stores_give_hits = true,
        .sources = &skylake_sources,
};

#define GOLDEN_AND_REDWOOD_COVE                                                           \
	.counters = ANY, .pdist = FIXED_0 | BIT(0), .load_latency = {0x01cd, BITS(7, 1)}, \
	.stores = {0x02cd, BIT(0)}, .sources = &skylake_sources, .split_latency = true,   \
	.no_instructions_on_0 = true

static const struct pebs_core golden_cove = {GOLDEN_AND_REDWOOD_COVE, .needs_auxiliary_load = true};
static const struct pebs_core redwood_cove = {GOLDEN_AND_REDWOOD_COVE};

static const struct pebs_core lion_cove = {
        .counters = ANY,
        .pdist = FIXED_0 | BIT(0),
        .load_latency = {0x01cd, BITS(9, 2)},
        .stores = {0x02cd, BITS(1, 0)},
        .sources = &lion_cove_sources,
        .split_latency = true,
};

static const struct pebs_core goldmont = {
        .counters = BIT(0), .precise = "\xc0\xc2\xc4\xc5\xd0\xd1", .signals_bad_index = true};

static const struct pebs_core goldmont_plus = {.counters = ANY}; /* and Tremont */

static const struct pebs_core gracemont = {
        .counters = ANY,
        .pdist = FIXED_0 | BIT(0),
        .load_latency = {0x05d0, BITS(1, 0)},
        .stores = {0x06d0, ANY},
        .sources = &gracemont_sources,
        .split_latency = true,
};

#define CRESTMONT_ON                                                             \
	.counters = ANY, .pdist = FIXED_0 | BITS(1, 0), .stores = {0x06d0, ANY}, \
	.sources = &crestmont_sources, .split_latency = true

/* Skymont too */
static const struct pebs_core crestmont = {CRESTMONT_ON, .load_latency = {0x05d0, BITS(1, 0)}};
static const struct pebs_core darkmont = {CRESTMONT_ON, .load_latency = {0x05d0, ANY}};

static const struct part {
	const char *models; /* of family 6, one to a character */
	unsigned format;
	const struct pebs_core *core, *small_core;
	bool retire_latency, late_fixed_0;
} parts[] = {
        {"\x17\x1d\x1c\x26\x27\x35\x36", 0, &core_2}, /* Penryn and Bonnell */
        {"\x1a\x1e\x1f\x2e\x25\x2c\x2f", 1, &nehalem},
        {"\x2a\x2d\x3a\x3e", 1, &sandy_bridge},
        {"\x37\x4a\x4c\x4d\x5a", 2, &silvermont},
        {"\x3c\x3f\x45\x46\x3d\x47\x4f\x56", 2, &haswell},
        {"\x4e\x5e\x55\x8e\x9e\xa5\xa6", 3, &skylake},
        {"\x5c\x5f", 3, &goldmont},
        {"\x7a", 3, &goldmont_plus},
        {"\x86\x96\x9c", 4, &goldmont_plus}, /* Tremont */
        {"\x6a\x6c\x7d\x7e\x8c\x8d\xa7", 4, &ice_lake},
        {"\x8f\xcf", 4, &golden_cove, .late_fixed_0 = true},
        {"\x97\x9a\xb7\xba\xbf\xbe", 4, &golden_cove, &gracemont},
        {"\xaa\xac\xb5", 4, &redwood_cove, &crestmont, .retire_latency = true},
        {"\xad\xae\xaf\xb6", 5, &redwood_cove, &crestmont, .retire_latency = true},
        {"\xc5", 5, &lion_cove, &crestmont, .retire_latency = true},
        {"\xbd\xc6", 6, &lion_cove, &crestmont, .retire_latency = true},
};

static const struct part architectural = {.format = PEBS_FORMAT_ARCHITECTURAL,
                                          .core = &lion_cove,
                                          .small_core = &darkmont,
                                          .retire_latency = true};

static const struct part *find_part(const struct cpu *cpu)
{
	const struct leaf basic = cpu_leaf(cpu, 1, 0);

	if (cpu->id.vendor != VENDOR_INTEL || !(basic.ecx & LEAF1_ECX_PDCM) ||
	    field_get(cpu_leaf(cpu, 0xa, 0).eax, PERFMON_EAX_VERSION) < 2)
		return NULL;
	if ((cpu_leaf(cpu, 0x23, 0).eax & LEAF23_EAX_PEBS) == LEAF23_EAX_PEBS)
		return &architectural;
	if (cpu->id.family != 6 || !(basic.edx & LEAF1_EDX_DS) || !(basic.ecx & LEAF1_ECX_DTES64))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (memchr(parts[i].models, cpu->id.model, strlen(parts[i].models)))
			return &parts[i];
	return NULL;
}

struct pebs_model pebs_model(const struct cpu *cpu)
{
	const struct part *part = find_part(cpu);

	/* KVM offers PEBS from Ice Lake on, with basic records only. */
	if (!part || (is_guest(cpu) && (part->format < 4 || part == &architectural)))
		return (struct pebs_model){0};

	const bool small = part->small_core && cpu->id.core_kind >> 24 == CORE_TYPE_ATOM;

	return (struct pebs_model){.core = small ? part->small_core : part->core,
	                           .format = part->format,
	                           .baseline = part->format >= 4 && !is_guest(cpu),
	                           .retire_latency = part->retire_latency,
	                           .late_fixed_0 = part->late_fixed_0};
}

uint64_t pebs_capabilities(const struct cpu *cpu)
{
	const struct pebs_model model = pebs_model(cpu);

	if (!model.core)
		return 0;
	return CAPABILITY_TRAP | CAPABILITY_REGISTERS | field_put(model.format, CAPABILITY_FORMAT) |
	       (model.baseline ? CAPABILITY_BASELINE : 0) |
	       (model.retire_latency ? CAPABILITY_RETIRE_LATENCY : 0);
}
