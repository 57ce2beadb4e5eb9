/* The CPUs: what each is, and setting one up. CPU 0 is the boot CPU; the rest follow the MADT. */
#pragma once

#include "arch/x86/cpu/instructions.h"
#include "arch/x86/cpu/per_cpu.h"
#include "lib/topology.h"

struct cpu {
	unsigned number;
	uint32_t apic_id;
	struct topology topology;
	uint64_t microcode; /* 0 if unknown */
};

extern struct cpu cpu_self; /* per CPU */
extern struct cpu_model boot_cpu_model;
extern struct cpuset online_cpus;
extern const struct cpuid_source this_cpuid; /* answers for whichever CPU asks */

static inline unsigned this_cpu_number(void)
{
	return THIS_CPU(cpu_self).number;
}

static inline struct cpu *this_cpu(void)
{
	return THIS_CPU_POINTER(cpu_self);
}

static inline struct cpu *cpu_by_number(unsigned number)
{
	return PER_CPU_POINTER(cpu_self, number);
}

/* Zeros for a leaf that this CPU lacks. */
static inline struct cpuid_regs cpuid(uint32_t leaf, uint32_t subleaf)
{
	return cpuid_leaf(&this_cpuid, leaf, subleaf);
}

/* Gives a CPU that has yet to start its per-CPU variables: zeroed memory of that size. */
size_t cpu_variables_size(void);
void cpu_prepare(unsigned number, uint32_t apic_id, void *variables);

/* The first thing that a CPU runs: per-CPU base, descriptor tables, identity. */
void cpu_init(unsigned number);

#define MSR_MICROCODE_REVISION 0x8b /* IA32_BIOS_SIGN_ID; AMD's PATCH_LEVEL */
#define MSR_AMD_DE_CFG 0xc0011029   /* DE_CFG */
#define DE_CFG_LFENCE_SERIALISES BIT(1)

/* Whether LFENCE orders RDTSC only with that bit, which cpu_init() then sets. */
bool lfence_needs_de_cfg(void);
