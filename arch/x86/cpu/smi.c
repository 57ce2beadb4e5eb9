#include "arch/x86/cpu/smi.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "lib/cpu_models.h"

#define MSR_SMI_COUNT 0x34

static PER_CPU bool faulted;

bool smi_count(uint64_t *count)
{
	/* Elsewhere the address is absent, or means something else, or reads as a constant 0. */
	const bool documented = intel_is_nehalem_or_later(&boot_cpu_model);

	/*
	 * A hypervisor takes the machine's SMIs itself, and leaves them out of the guest's
	 * count.
	 */
	if (!documented || boot_cpu_model.under_hypervisor || THIS_CPU(faulted))
		return false;
	THIS_CPU(faulted) = !rdmsr_guarded(MSR_SMI_COUNT, count);
	return !THIS_CPU(faulted);
}
