#include "arch/x86/cpu/c1e.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"

bool c1e_promotion(bool *on)
{
	uint64_t control;

	/* Cores before Nehalem fault. A hypervisor answers with a value of its own. */
	if (boot_cpu_model.vendor != VENDOR_INTEL || boot_cpu_model.under_hypervisor ||
	    !rdmsr_guarded(MSR_POWER_CTL, &control))
		return false;
	*on = control & POWER_CTL_C1E_ENABLE;
	return true;
}
