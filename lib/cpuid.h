/* CPUID values as data: from the instruction in the kernel, from a dump on the host. */
#pragma once

#include "lib/bits.h"

struct cpuid_regs {
	uint32_t eax, ebx, ecx, edx;
};

/* One CPU's answers. */
struct cpuid_source {
	struct cpuid_regs (*query)(const void *context, uint32_t leaf, uint32_t subleaf);
	const void *context;
};

/* Zeros past the highest leaf of the range, where a CPU would give junk. */
struct cpuid_regs cpuid_leaf(const struct cpuid_source *source, uint32_t leaf, uint32_t subleaf);

enum cpu_vendor {
	VENDOR_OTHER,
	VENDOR_INTEL,
	VENDOR_AMD, /* Hygon too: it follows AMD's rules as family 18h */
};

struct cpu_model {
	enum cpu_vendor vendor;
	char vendor_id[13];
	char brand[49];
	unsigned family, model, stepping; /* extended fields folded in */
	bool under_hypervisor;
};

struct cpu_model cpu_model_from_cpuid(const struct cpuid_source *source);
