#include "arch/x86/cpu/cpu.h"

#include "arch/x86/cpu/descriptors.h"
#include "arch/x86/cpu/msr.h"

#define MSR_PAT 0x277                          /* IA32_PAT */
#define PAT_VALUE UINT64_C(0x0007040600070106) /* as at reset, but PA1 is WC */
#define MSR_GS_BASE 0xc0000101                 /* IA32_GS_BASE */

extern char per_cpu_start[], per_cpu_end[];

PER_CPU uintptr_t per_cpu_offset;
PER_CPU struct cpu cpu_self;
uintptr_t per_cpu_offsets[MAX_CPUS];
struct cpu_model boot_cpu_model;
struct cpuset online_cpus;

static struct cpuid_regs execute_cpuid(const void *context, uint32_t leaf, uint32_t subleaf)
{
	(void)context;
	return cpuid_raw(leaf, subleaf);
}

const struct cpuid_source this_cpuid = {.query = execute_cpuid};

size_t cpu_variables_size(void)
{
	return (uintptr_t)per_cpu_end - (uintptr_t)per_cpu_start;
}

void cpu_prepare(unsigned number, uint32_t apic_id, void *variables)
{
	per_cpu_offsets[number] = (uintptr_t)variables - (uintptr_t)per_cpu_start;
	*PER_CPU_POINTER(per_cpu_offset, number) = per_cpu_offsets[number];
	*cpu_by_number(number) = (struct cpu){.number = number, .apic_id = apic_id};
}

static uint64_t read_microcode_revision(void)
{
	uint64_t revision = 0;

	if (boot_cpu_model.vendor == VENDOR_AMD && rdmsr_guarded(MSR_MICROCODE_REVISION, &revision))
		return bits(revision, 31, 0);
	/* Intel loads the register when CPUID leaf 1 runs. */
	if (boot_cpu_model.vendor == VENDOR_INTEL && wrmsr_guarded(MSR_MICROCODE_REVISION, 0)) {
		cpuid_raw(1, 0);
		rdmsr_guarded(MSR_MICROCODE_REVISION, &revision);
	}
	return bits(revision, 63, 32);
}

/* Families 0Fh and 11h lack the MSR, and their LFENCE orders RDTSC already. */
bool lfence_needs_de_cfg(void)
{
	const bool always_does = cpuid(0x80000021, 0).eax & BIT(2); /* LFenceAlwaysSerializing */

	return boot_cpu_model.vendor == VENDOR_AMD && boot_cpu_model.family >= 0x10 &&
	       boot_cpu_model.family != 0x11 && !always_does;
}

static void make_lfence_order_rdtsc(void)
{
	uint64_t config;

	if (lfence_needs_de_cfg() && rdmsr_guarded(MSR_AMD_DE_CFG, &config) &&
	    !(config & DE_CFG_LFENCE_SERIALISES))
		wrmsr_guarded(MSR_AMD_DE_CFG, config | DE_CFG_LFENCE_SERIALISES);
}

void cpu_init(unsigned number)
{
	/* Loading a selector can clear the base, so the selector comes first. */
	asm volatile("mov %0, %%fs; mov %0, %%gs" : : "r"(0));
	wrmsr(MSR_GS_BASE, per_cpu_offsets[number]);
	descriptors_load();
	if (number == 0)
		boot_cpu_model = cpu_model_from_cpuid(&this_cpuid);
	/* PTE_UNCACHED and PTE_WRITE_COMBINING mean what they say only under this value. */
	if (cpuid(1, 0).edx & BIT(16)) /* PAT */
		wrmsr(MSR_PAT, PAT_VALUE);
	make_lfence_order_rdtsc();
	this_cpu()->topology = topology_from_cpuid(&this_cpuid);
	this_cpu()->microcode = read_microcode_revision();
}
