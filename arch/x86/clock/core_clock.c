#include "arch/x86/clock/core_clock.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"

static PER_CPU bool probed, present;

struct core_clock core_clock_now(void)
{
	uint64_t ignored;

	if (!THIS_CPU(probed)) {
		THIS_CPU(probed) = true;
		THIS_CPU(present) = (cpuid(6, 0).ecx & CPUID_6_ECX_APERF_MPERF) &&
		                    rdmsr_guarded(MSR_IA32_APERF, &ignored) &&
		                    rdmsr_guarded(MSR_IA32_MPERF, &ignored);
	}
	if (!THIS_CPU(present))
		return (struct core_clock){0};
	return (struct core_clock){.aperf = rdmsr(MSR_IA32_APERF), .mperf = rdmsr(MSR_IA32_MPERF)};
}

struct core_clock core_clock_since(struct core_clock before)
{
	const struct core_clock now = core_clock_now();

	return (struct core_clock){.aperf = now.aperf - before.aperf,
	                           .mperf = now.mperf - before.mperf};
}
