/* The registers beside the PMU that set the conditions of a run, and that explain its outliers. */
#include "arch/x86/clock/core_clock.h"
#include "arch/x86/cpu/smi.h"
#include "kernel/known_code.h"
#include "kernel/platform.h"
#include "lib/tuning.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/event_loops.h"
#include "tests/rig/register_bits.h"

#define TURNS 10000
#define INTERRUPTS 100
#define HWCR_TSC_FREQ_SEL BIT(24)
#define REDWOOD_COVE_MODEL 2 /* in CPUID 0x1A EAX */

static const char *is_bare_metal(void)
{
	if (has_counters() || platform_owes_its_pmu())
		return has_counters();
	return "a hypervisor keeps these registers to itself";
}

static bool expect_readable(const char *name, uint32_t msr)
{
	uint64_t ignored;

	return EXPECT(rdmsr_guarded(msr, &ignored), "a read of %s (MSR %#x) faults", name, msr);
}

static void expect_clock_clears(const char *name, uint32_t msr)
{
	if (!expect_readable(name, msr))
		return;
	workload_spin(TURNS);

	const uint64_t before = rdmsr(msr);

	if (EXPECT(wrmsr_guarded(msr, 0), "a write of 0 to %s (MSR %#x) faults", name, msr))
		expect_that(rdmsr(msr), at_most(before - 1), "%s, just after a write of 0,", name);
}

/* Which of the three a model has, it shows by #GP. */
static void expect_residencies(void)
{
	unsigned readable = 0;

	for (uint32_t msr = MSR_CORE_C3_RESIDENCY; msr < MSR_CORE_C3_RESIDENCY + CORE_RESIDENCIES;
	     msr++) {
		uint64_t before;

		if (!rdmsr_guarded(msr, &before))
			continue;
		readable++;
		workload_spin(TURNS);
		expect_that(rdmsr(msr) - before, exactly(0),
		            "the rise of the residency counter in MSR %#x while the core runs",
		            msr);
	}
	if (!cpu_is(&boot_cpu_model, MODELS(INTEL_KNIGHTS_LANDING, INTEL_KNIGHTS_MILL)))
		expect_that(readable, at_least(1),
		            "the number of MSR_CORE_C3, _C6 and _C7_RESIDENCY that can be read");
}

/* Tolerance: firmware may raise a few SMIs meanwhile. */
static void expect_only_smis_counted(void)
{
	uint64_t before, after;

	if (!EXPECT(smi_count(&before), "a read of MSR_SMI_COUNT (MSR 0x34) faults"))
		return;
	loop_interrupt(INTERRUPTS);
	smi_count(&after);
	expect_that((uint32_t)(after - before), at_most(INTERRUPTS / 2),
	            "the rise of MSR_SMI_COUNT in %d ordinary interrupts", INTERRUPTS);
}

CHECK(msr_evidence, .name = "msr.evidence", .needs = is_bare_metal,
      .about = "The clocks, SMI count, thermal status and residencies that a soak reads are there")
{
	expect_readable(by_vendor("IA32_BIOS_SIGN_ID", "PATCH_LEVEL"), MSR_MICROCODE_REVISION);
	/* From family 11h the bit is read-only, and Linux calls a 0 in it a firmware bug. */
	if (!is_intel() && boot_cpu_model.family > 0x10 && expect_readable("HWCR", MSR_AMD_HWCR))
		expect_that(FIELD_GET(HWCR_TSC_FREQ_SEL, rdmsr(MSR_AMD_HWCR)), exactly(1),
		            "HWCR.TscFreqSel, which keeps the TSC at the rate of P0,");
	if (cpuid(6, 0).ecx & CPUID_6_ECX_APERF_MPERF) {
		expect_clock_clears("MPERF", MSR_IA32_MPERF);
		expect_clock_clears("APERF", MSR_IA32_APERF);
	}
	if (is_intel() && (cpuid(6, 0).eax & CPUID_6_EAX_DTS) &&
	    expect_readable("IA32_THERM_STATUS", MSR_IA32_THERM_STATUS))
		EXPECT(wrmsr_guarded(MSR_IA32_THERM_STATUS, 0),
		       "the write of 0 that clears the logs of IA32_THERM_STATUS faults");
	if (intel_is_nehalem_or_later(&boot_cpu_model)) {
		expect_only_smis_counted();
		expect_residencies();
	}
}

/* Turbo is never turned on here, since firmware may have a reason to keep it off. */
static void expect_switch(enum tuning tuning)
{
	static const char *const names[TUNINGS][2] = {
	        [TUNING_C1E] = {"MSR_POWER_CTL"},
	        [TUNING_TURBO] = {"IA32_MISC_ENABLE", "HWCR"},
	        [TUNING_PREFETCH] = {"MSR_MISC_FEATURE_CONTROL", "PrefetchControl"},
	};
	const char *name = names[tuning][!is_intel()];
	struct msr_change off;

	if (tuning_change(tuning, false, &this_cpuid, &off) || !off.mask ||
	    !expect_readable(name, off.msr))
		return;

	const uint64_t found = rdmsr(off.msr);
	const struct stored stored = stored_bits(name, off.msr, off.mask);

	if (tuning == TUNING_TURBO)
		expect_stored(&stored, off.value);
	else
		expect_each_bit_stored(&stored);
	wrmsr_guarded(off.msr, found);
}

static const char *has_known_switches(void)
{
	const bool is_known =
	        !is_intel() ||
	        (intel_is_nehalem_or_later(&boot_cpu_model) && !counter_caps()->model->small &&
	         bits(cpuid(0x1a, 0).eax, 23, 0) <= REDWOOD_COVE_MODEL);

	if (is_bare_metal() || is_known)
		return is_bare_metal();
	return "these bits are confirmed only for the large cores from Nehalem to Redwood Cove";
}

CHECK(msr_switches, .name = "msr.switches", .needs = has_known_switches,
      .about = "The bits behind c1e=, turbo= and prefetch= read back, and LFENCE orders RDTSC")
{
	for (enum tuning tuning = 0; tuning < TUNINGS; tuning++)
		expect_switch(tuning);
	if (lfence_needs_de_cfg() && expect_readable("DE_CFG", MSR_AMD_DE_CFG))
		expect_that(FIELD_GET(DE_CFG_LFENCE_SERIALISES, rdmsr(MSR_AMD_DE_CFG)), exactly(1),
		            "DE_CFG bit 1, which the kernel set to make LFENCE order RDTSC,");
}
