#include "sim/machine/profile.h"

#define ZEN .vendor = VENDOR_AMD, .kinds = {{.cores = 4, .smt = true}}
#define PERFMON_V2 .perfmon_v2 = true, .lbr_v2 = true, .df_counters = 16

PROFILE(k10, .name = "k10", .about = "AMD family 10h: 20-bit IBS set up through PCI, 4 counters",
        .vendor = VENDOR_AMD, .family = 0x10, .model = 0x08, .isa = ISA_SSE, .no_x2apic = true,
        .kinds = {{.cores = 6}}, .amd = {.ibs_caps = 0x1f});

PROFILE(bulldozer, .name = "bulldozer", .about = "AMD family 15h: IBS errata 717 to 719",
        .vendor = VENDOR_AMD, .family = 0x15, .model = 0x01, .isa = ISA_AVX, .no_x2apic = true,
        .kinds = {{.cores = 4}}, .amd = {.ibs_caps = 0xff});

PROFILE(zen2, .name = "zen2", .about = "AMD Zen 2: 27-bit IBS, 6 counters, no global status", ZEN,
        .family = 0x17, .model = 0x71, .amd = {.ibs_caps = 0x3ff});

PROFILE(zen3, .name = "zen3", .about = "AMD Zen 3 (Milan): its IBS errata, branch sampling", ZEN,
        .family = 0x19, .model = 0x01, .stepping = 1, .amd = {.ibs_caps = 0x3ff, .brs = true});

PROFILE(zen4, .name = "zen4", .about = "AMD Zen 4: IBS L3-miss filter, PerfMonV2, LbrExtV2, UMCs",
        ZEN, .family = 0x19, .model = 0x11, .stepping = 1,
        .amd = {.ibs_caps = 0xbff, PERFMON_V2, .umc_masks = {0x3}});

PROFILE(zen4_2s, .name = "zen4-2s", .about = "AMD Zen 4: two sockets with two L3 domains each", ZEN,
        .family = 0x19, .model = 0x11, .stepping = 1, .packages = 2, .l3_domains = 2,
        .amd = {.ibs_caps = 0xbff, PERFMON_V2, .umc_masks = {0x3, 0x3}});

PROFILE(zen4_384, .name = "zen4-384",
        .about = "AMD Zen 4: two sockets of 96 cores, which need x2APIC", .vendor = VENDOR_AMD,
        .family = 0x19, .model = 0x11, .stepping = 1, .packages = 2, .l3_domains = 12,
        .kinds = {{.cores = 8, .smt = true}},
        .amd = {.ibs_caps = 0xbff, PERFMON_V2, .umc_masks = {0xfff, 0xfff}});

PROFILE(zen5, .name = "zen5", .about = "AMD Zen 5: IBS load-latency filter and new page sizes", ZEN,
        .family = 0x1a, .model = 0x02, .stepping = 1,
        .amd = {.ibs_caps = 0x81bff, PERFMON_V2, .umc_masks = {0x5}});

static void add_second_controls(struct cpuid *cpuid)
{
	cpuid_set_model(cpuid, 0x1a, 0x50, 0);
	cpuid_edit(cpuid, 0x8000001b, 0)->eax |= BITS(16, 13);
}

PROFILE(zen6, .name = "zen6", .about = "AMD Zen 6, as far as known: IBS with its CTL2 registers",
        .like = "zen5", .adjust = add_second_controls);
