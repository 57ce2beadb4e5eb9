/* Small CPUID tables for the tests of branch records. */
#pragma once

#include "pmu/branch/pure/caps.h"

#include <string.h>

#define TEST_HLE BIT(4)
#define TEST_RTM BIT(11)

struct test_cpu {
	const char *vendor;
	uint32_t signature; /* leaf 1 EAX */
	uint32_t perfmon_version;
	uint32_t leaf7_ebx;
	struct cpuid_regs arch_lbr, amd_sizes, amd_perfmon, xsave_features;
	uint32_t xsave_size; /* of the branch records */
};

static inline struct cpuid_regs test_cpu_query(const void *context, uint32_t leaf, uint32_t subleaf)
{
	const struct test_cpu *cpu = context;
	uint32_t name[3];

	memcpy(name, cpu->vendor, sizeof(name));
	if (leaf == 0xd)
		return subleaf == 1 ? cpu->xsave_features
		                    : (struct cpuid_regs){subleaf == 15 ? cpu->xsave_size : 0};
	if (subleaf)
		return (struct cpuid_regs){0};
	switch (leaf) {
	case 0:
		return (struct cpuid_regs){
		        .eax = 0x20, .ebx = name[0], .edx = name[1], .ecx = name[2]};
	case 1:
		return (struct cpuid_regs){.eax = cpu->signature};
	case 7:
		return (struct cpuid_regs){.ebx = cpu->leaf7_ebx,
		                           .edx = cpu->arch_lbr.eax ? BIT(19) : 0};
	case 0xa:
		return (struct cpuid_regs){.eax = cpu->perfmon_version};
	case 0x1c:
		return cpu->arch_lbr;
	case 0x80000000:
		return (struct cpuid_regs){.eax = 0x80000022};
	case 0x80000008:
		return cpu->amd_sizes;
	case 0x80000022:
		return cpu->amd_perfmon;
	default:
		return (struct cpuid_regs){0};
	}
}

static inline struct branch_caps caps_of(struct test_cpu cpu)
{
	return branch_caps_from_cpuid(&(struct cpuid_source){test_cpu_query, &cpu});
}

static inline struct branch_caps caps_with_format(struct test_cpu cpu, uint64_t perf_capabilities)
{
	return branch_caps_from_machine(&(struct cpuid_source){test_cpu_query, &cpu},
	                                perf_capabilities);
}

#define INTEL(...) ((struct test_cpu){.vendor = "GenuineIntel", __VA_ARGS__})
#define AMD(...) ((struct test_cpu){.vendor = "AuthenticAMD", __VA_ARGS__})

#define CORE2 INTEL(.signature = 0x10676, .perfmon_version = 2)
#define NEHALEM INTEL(.signature = 0x106a5, .perfmon_version = 3)
#define HASWELL INTEL(.signature = 0x306c3, .perfmon_version = 3)
#define HASWELL_TSX INTEL(.signature = 0x306f2, .perfmon_version = 3, .leaf7_ebx = TEST_RTM)
#define SKYLAKE INTEL(.signature = 0x506e3, .perfmon_version = 4, .leaf7_ebx = TEST_HLE)
#define GOLDMONT INTEL(.signature = 0x506c9, .perfmon_version = 4)
#define GOLDEN_COVE                                                              \
	INTEL(.signature = 0x806f8, .perfmon_version = 5, .leaf7_ebx = TEST_RTM, \
	      .arch_lbr = {0x4000000b, 7, 7})
#define ZEN3 AMD(.signature = 0xa00f11, .amd_sizes = {.eax = 0x3030, .ebx = BIT(31)})
#define GENOA AMD(.signature = 0xa10f11, .amd_sizes = {.eax = 0x3934}, .amd_perfmon = {7, 0x304106})
