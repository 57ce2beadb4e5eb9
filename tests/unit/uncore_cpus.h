/* Small CPUID tables for the tests of uncore counters. */
#pragma once

#include <string.h>

#include "pmu/uncore/pure/amd_caps.h"
#include "pmu/uncore/pure/intel_caps.h"

#define ALL_FEATURES (BIT(22) | BIT(24) | BIT(28))

struct part {
	const char *vendor;
	unsigned family, model;
	uint32_t features;    /* 0x80000001 ECX */
	unsigned fabric, umc; /* counters; either means PerfMonV2 */
	uint32_t umc_mask;
	unsigned cores;
	uint32_t apic_id; /* if not 0, leaf 0x1F lists threads, cores and dies */
	bool guest;
};

#define AMD(...) ((struct part){.vendor = "AuthenticAMD", .features = ALL_FEATURES, __VA_ARGS__})
#define ZEN4(mask, total) \
	AMD(.family = 0x19, .model = 0x11, .fabric = 16, .umc = (total), .umc_mask = (mask))
#define INTEL(number) \
	((struct part){.vendor = "GenuineIntel", .family = 6, .model = (number), .cores = 4})

static inline struct cpuid_regs query(const void *context, uint32_t leaf, uint32_t subleaf)
{
	const struct part *part = context;
	const unsigned base = min_u64(part->family, 15);
	uint32_t name[3];

	memcpy(name, part->vendor, sizeof(name));
	if (leaf == 0 || leaf == 0x80000000)
		return (struct cpuid_regs){leaf + 0x22, name[0], name[2], name[1]};
	if (leaf == 1)
		return (struct cpuid_regs){.eax = (part->family - base) << 20 |
		                                  part->model >> 4 << 16 | base << 8 |
		                                  (part->model & 15) << 4,
		                           .ecx = part->guest ? BIT(31) : 0};
	if (leaf == 0x1f && part->apic_id && subleaf < 3) {
		static const struct cpuid_regs levels[] = {
		        {1, 2, 0x100}, {6, 48, 0x201}, {7, 96, 0x502}};

		return (struct cpuid_regs){levels[subleaf].eax, levels[subleaf].ebx,
		                           levels[subleaf].ecx, part->apic_id};
	}
	if (leaf == 0xb)
		return (struct cpuid_regs){.ebx = subleaf ? 2 * part->cores : 2};
	if (leaf == 0x80000022)
		return (struct cpuid_regs){part->fabric || part->umc,
		                           part->umc << 16 | part->fabric << 10, part->umc_mask};
	return (struct cpuid_regs){.ecx = leaf == 0x80000001 ? part->features : 0};
}

static inline struct uncore_caps amd(struct part part)
{
	return amd_uncore_caps(&(struct cpuid_source){query, &part});
}

static inline struct uncore_caps intel(struct part part, uint64_t slices)
{
	return intel_uncore_caps(&(struct cpuid_source){query, &part}, slices);
}
