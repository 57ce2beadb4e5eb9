/* Machines whose uncore is laid out as no other profile's is. */
#include "sim/machine/profile.h"

PROFILE(zen4_2s_uneven, .name = "zen4-2s-uneven",
        .about = "AMD Zen 4: two sockets whose sparse UMC masks differ", .vendor = VENDOR_AMD,
        .family = 0x19, .model = 0x11, .stepping = 1, .packages = 2,
        .kinds = {{.cores = 2, .smt = true}},
        .amd = {.ibs_caps = 0xbff,
                .perfmon_v2 = true,
                .lbr_v2 = true,
                .df_counters = 16,
                .umc_masks = {0x212, 0x3}});

/* A die has two L3 domains of eight threads. */
static void split_into_dies(struct cpuid *cpuid)
{
	struct leaf *place = cpuid_edit(cpuid, 0x8000001e, 0);

	place->ecx = field_put(1, BITS(10, 8)) | place->eax >> 4;
}

PROFILE(zen1, .name = "zen1", .about = "AMD Zen 1: two fabric nodes in one socket, IBS off",
        .adjust = split_into_dies, .vendor = VENDOR_AMD, .family = 0x17, .model = 0x01,
        .stepping = 1, .no_x2apic = true, .l3_domains = 4, .kinds = {{.cores = 4, .smt = true}});

PROFILE(skylake_sp, .name = "skylake-sp",
        .about = "Intel Skylake-SP: two sockets, CHAs found by PCI", .vendor = VENDOR_INTEL,
        .family = 6, .model = 0x55, .stepping = 4, .packages = 2,
        .kinds = {{.cores = 2, .smt = true}},
        .intel = {.version = 4, .counters = 4, .fixed = 3, .tsx = true});
