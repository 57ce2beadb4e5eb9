#include "sim/machine/leaves.h"
#include "sim/machine/profile.h"

#define INTEL .vendor = VENDOR_INTEL, .family = 6
#define FOUR_SMT_CORES .kinds = {{.cores = 4, .smt = true}}

PROFILE(haswell, .name = "haswell", .about = "Intel Haswell without TSX: perfmon v3, the LBR quirk",
        INTEL, .model = 0x3c, .stepping = 3, .isa = ISA_AVX2, FOUR_SMT_CORES,
        .intel = {.version = 3, .counters = 4, .fixed = 3});

static void add_tsx(struct cpuid *cpuid)
{
	cpuid_edit(cpuid, 7, 0)->ebx |= LEAF7_EBX_TSX;
}

PROFILE(haswell_tsx, .name = "haswell-tsx", .about = "Intel Haswell with TSX", .like = "haswell",
        .adjust = add_tsx);

PROFILE(skylake, .name = "skylake", .about = "Intel Skylake: perfmon v4, LBR format 5", INTEL,
        .model = 0x5e, .stepping = 3, FOUR_SMT_CORES,
        .intel = {.version = 4, .counters = 4, .fixed = 3, .tsx = true});

PROFILE(goldmont, .name = "goldmont", .about = "Intel Goldmont: an Atom with no L3, LBR format 6",
        INTEL, .model = 0x5c, .stepping = 9, .isa = ISA_XSAVE, .kinds = {{.cores = 4}},
        .intel = {.version = 4, .counters = 4, .fixed = 3, .no_l3 = true});

PROFILE(sapphirerapids, .name = "sapphirerapids",
        .about = "Intel Sapphire Rapids: perfmon v5, architectural LBR", INTEL, .model = 0x8f,
        .stepping = 8, FOUR_SMT_CORES,
        .intel = {.version = 5, .counters = 8, .fixed = 4, .tsx = true, .arch_lbr = true});

PROFILE(alderlake, .name = "alderlake", .about = "Intel Alder Lake: two core types, no leaf 0x23",
        INTEL, .model = 0x97, .stepping = 2,
        .kinds = {{.cores = 2, .smt = true, .id = 0x40000001}, {.cores = 4, .id = 0x20000001}},
        .intel = {.version = 5, .counters = 6, .fixed = 3, .arch_lbr = true});

PROFILE(arrowlake, .name = "arrowlake", .about = "Intel Arrow Lake-H: three core types, leaf 0x23",
        INTEL, .model = 0xc5, .stepping = 2,
        .kinds = {{.cores = 2, .id = 0x40000003, .counters = 10, .fixed_mask = 0xf},
                  {.cores = 4, .id = 0x20000003, .counters = 8, .fixed_mask = 0x77},
                  {.cores = 2, .id = 0x20000002, .counters = 8, .fixed_mask = 0x7}},
        .intel = {.version = 5, .counters = 8, .fixed = 3, .arch_lbr = true});

PROFILE(lunarlake, .name = "lunarlake", .about = "Intel Lunar Lake: two core types, perfmon v6",
        INTEL, .model = 0xbd, .stepping = 1,
        .kinds = {{.cores = 4, .id = 0x40000003, .counters = 10, .fixed_mask = 0xf},
                  {.cores = 4, .id = 0x20000003, .counters = 8, .fixed_mask = 0x77}},
        .intel = {.version = 6, .counters = 8, .fixed = 3, .arch_lbr = true});

static void make_panther_lake(struct cpuid *cpuid)
{
	const bool atom = cpuid_get(cpuid, 0x1a, 0).eax >> 24 == CORE_TYPE_ATOM;
	const struct leaf counters = cpuid_get(cpuid, 0x23, 1);

	cpuid_set_model(cpuid, 6, 0xcc, 2);
	cpuid_edit(cpuid, 0x1a, 0)->eax = atom ? 0x20000004 : 0x40000004;
	cpuid_edit(cpuid, 0x23, 0)->eax |= LEAF23_EAX_PEBS;
	/* The real parts' groups, but for the upper halves of the YMM registers. */
	cpuid_set(cpuid, (struct leaf){0x23, 4, .ebx = atom ? 0x60020338 : 0x60020378});
	cpuid_set(cpuid, (struct leaf){0x23, 5, counters.eax, 3, counters.ebx, 1});
}

PROFILE(pantherlake, .name = "pantherlake", .about = "Intel Panther Lake: architectural PEBS",
        .like = "lunarlake", .adjust = make_panther_lake);
