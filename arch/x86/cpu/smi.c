#include "arch/x86/cpu/smi.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"

#define MSR_SMI_COUNT 0x34
#define NEHALEM 0x1a

static PER_CPU bool faulted;

bool smi_count(uint64_t *count)
{
	/* Elsewhere the address is absent, or means something else, or reads as a constant 0. */
	const bool documented = boot_cpu_model.vendor == VENDOR_INTEL &&
	                        (boot_cpu_model.family > 0xf ||
	                         (boot_cpu_model.family == 6 && boot_cpu_model.model >= NEHALEM));

	/*
	 * A hypervisor takes the machine's SMIs itself, and leaves them out of the guest's
	 * count.
	 */
	if (!documented || boot_cpu_model.under_hypervisor || THIS_CPU(faulted))
		return false;
	THIS_CPU(faulted) = !rdmsr_guarded(MSR_SMI_COUNT, count);
	return !THIS_CPU(faulted);
}
