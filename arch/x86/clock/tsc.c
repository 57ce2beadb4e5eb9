#include "arch/x86/clock/tsc.h"

#include "arch/x86/clock/reference_clock.h"
#include "arch/x86/cpu/cpu.h"
#include "lib/cpu_models.h"
#include "lib/stats.h"

#define FASTEST_HZ UINT64_C(6000000000)
#define CPUID_TOLERANCE_PERCENT 3
#define DENVERTON_CRYSTAL_HZ 25000000

struct tsc_rate tsc_rate = {.source = "none"};

static struct tsc_rate rate_from_cpuid(void)
{
	const struct cpuid_regs ratio = cpuid(0x15, 0);
	const uint64_t hypervisor_khz =
	        boot_cpu_model.under_hypervisor ? cpuid(0x40000010, 0).eax : 0;
	const uint64_t crystal_hz = cpu_is(&boot_cpu_model, MODELS(INTEL_GOLDMONT_D))
	                                    ? DENVERTON_CRYSTAL_HZ
	                                    : ratio.ecx;

	if (hypervisor_khz)
		return (struct tsc_rate){.hz = hypervisor_khz * 1000, .source = "cpuid-hypervisor"};
	if (boot_cpu_model.vendor != VENDOR_INTEL || !ratio.eax || !ratio.ebx)
		return (struct tsc_rate){0};
	if (crystal_hz)
		return (struct tsc_rate){.hz = crystal_hz * ratio.ebx / ratio.eax,
		                         .source = "cpuid"};
	return (struct tsc_rate){.hz = bits(cpuid(0x16, 0).eax, 15, 0) * 1000000,
	                         .source = "cpuid-nominal"};
}

void tsc_calibrate(void)
{
	const struct tsc_rate claimed = rate_from_cpuid();
	struct tsc_rate measured = {.source = "none"};

	measured.hz = reference_clock_time_tsc(&measured.source);
	/* Emulators and migrated guests claim rates that their TSC does not keep. */
	const bool refuted = measured.hz && distance_u64(claimed.hz, measured.hz) >
	                                            measured.hz * CPUID_TOLERANCE_PERCENT / 100;

	measured.refuted_hz = claimed.hz;
	tsc_rate = claimed.hz && !refuted ? claimed : measured;
}

uint64_t tsc_ticks(uint64_t microseconds)
{
	return microseconds * ((tsc_rate.hz ?: FASTEST_HZ) / 1000) / 1000;
}

uint64_t tsc_read_cost(void)
{
	uint64_t costs[31];

	for (size_t i = 0; i < ARRAY_SIZE(costs); i++) {
		const uint64_t first = tsc_now();

		costs[i] = tsc_now() - first;
	}
	return stats_median(costs, ARRAY_SIZE(costs));
}
