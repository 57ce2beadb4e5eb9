/* A machine for each form of branch record that the other profiles lack. */
#include "sim/machine/profile.h"

#define BEFORE_AVX .isa = ISA_SSE, .no_x2apic = true
#define TWO_INTEL_CORES .vendor = VENDOR_INTEL, .family = 6, .kinds = {{.cores = 2}}, BEFORE_AVX

PROFILE(merom, .name = "merom", .about = "Intel Core 2 (65 nm): perfmon v2, LBR format 0",
        TWO_INTEL_CORES, .model = 0x0f, .stepping = 11,
        .intel = {.version = 2, .counters = 2, .fixed = 3, .no_l3 = true});

static void make_penryn(struct cpuid *cpuid)
{
	cpuid_set_model(cpuid, 6, 0x17, 6);
}

PROFILE(penryn, .name = "penryn", .about = "Intel Core 2 (45 nm): LBR format 2", .like = "merom",
        .adjust = make_penryn);

PROFILE(bonnell, .name = "bonnell",
        .about = "Intel's first Atom: LBR format 1, which cannot freeze", TWO_INTEL_CORES,
        .model = 0x1c, .stepping = 2,
        .intel = {.version = 3, .counters = 2, .fixed = 3, .no_l3 = true});

PROFILE(nehalem, .name = "nehalem", .about = "Intel Nehalem: LBR format 3, with a coarse filter",
        .vendor = VENDOR_INTEL, .family = 6, .model = 0x1a, .stepping = 5, BEFORE_AVX,
        .kinds = {{.cores = 2, .smt = true}}, .intel = {.version = 3, .counters = 4, .fixed = 3});

static void make_goldmont_plus(struct cpuid *cpuid)
{
	cpuid_set_model(cpuid, 6, 0x7a, 1);
}

PROFILE(goldmont_plus, .name = "goldmont-plus", .about = "Intel Goldmont Plus: LBR format 7",
        .like = "goldmont", .adjust = make_goldmont_plus);

static void make_guest(struct cpuid *cpuid)
{
	cpuid_edit(cpuid, 1, 0)->ecx |= BIT(31);
}

PROFILE(skylake_guest, .name = "skylake-guest",
        .about = "Intel Skylake under a hypervisor that hides LBR: its MSRs fault",
        .like = "skylake", .adjust = make_guest);

static void drop_freeze(struct cpuid *cpuid)
{
	cpuid_set_model(cpuid, 0x19, 0x61, 2);
	cpuid_edit(cpuid, 0x80000022, 0)->eax &= ~BIT(2);
}

PROFILE(zen4_client, .name = "zen4-client", .about = "AMD Zen 4 whose LbrExtV2 cannot freeze",
        .like = "zen4", .adjust = drop_freeze);
