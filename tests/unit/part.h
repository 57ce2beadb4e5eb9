/* A CPU made of the CPUID leaves that tell about its core counters. */
#pragma once

#include "pmu/counters/pure/caps.h"

#define HYBRID BIT(15)
#define HYPERVISOR BIT(31)

struct part {
	bool amd, zhaoxin;
	uint32_t signature, leaf_1_ecx, leaf_1_edx, leaf_7_ebx, leaf_7_edx, core_type, extended_ecx;
	struct cpuid_regs leaf_a, leaf_23[6], leaf_22;
};

static inline struct cpuid_regs query(const void *context, uint32_t leaf, uint32_t subleaf)
{
	static const struct cpuid_regs intel = {0x23, 0x756e6547, 0x6c65746e, 0x49656e69};
	static const struct cpuid_regs amd = {0x10, 0x68747541, 0x444d4163, 0x69746e65};
	const struct part *part = context;

	switch (leaf) {
	case 0:
		if (part->zhaoxin)
			return (struct cpuid_regs){0xd, 0x746e6543, 0x736c7561, 0x48727561};
		return part->amd ? amd : intel;
	case 1:
		return (struct cpuid_regs){
		        .eax = part->signature, .ecx = part->leaf_1_ecx, .edx = part->leaf_1_edx};
	case 7:
		if (subleaf)
			return (struct cpuid_regs){
			        .eax = subleaf == 1 && part->leaf_23[0].eax ? BIT(8) : 0};
		return (struct cpuid_regs){
		        .eax = 1, .ebx = part->leaf_7_ebx, .edx = part->leaf_7_edx};
	case 0xa:
		return part->leaf_a;
	case 0x1a:
		return (struct cpuid_regs){.eax = part->core_type};
	case 0x23:
		return part->leaf_23[subleaf];
	case 0x80000000:
		return (struct cpuid_regs){.eax = 0x80000022};
	case 0x80000001:
		return (struct cpuid_regs){.ecx = part->extended_ecx};
	case 0x80000022:
		return part->leaf_22;
	default:
		return (struct cpuid_regs){0};
	}
}

static inline struct counter_caps caps_of(struct part part)
{
	return counter_caps_from_cpuid(&(struct cpuid_source){query, &part});
}

/* A core of that family and model, with leaf 0x1A but not marked hybrid. */
static inline struct part core_of(unsigned family, unsigned model, uint32_t core_type)
{
	const unsigned base = min_u64(family, 15);

	return (struct part){.signature = (family - base) << 20 | model >> 4 << 16 | base << 8 |
	                                  (model & 15) << 4,
	                     .core_type = core_type,
	                     .leaf_a = {0x08300805, 0, 0xf, 0x8604}};
}
