/* IA32_PERF_CAPABILITIES against the model. The drivers believe it, so other checks only skip. */
#include "pmu/branch/pure/registers.h"
#include "pmu/pebs/pure/registers.h"
#include "tests/rig/counter_registers.h"

#define MISC_ENABLE_PERFMON_AVAILABLE BIT(7)
#define ARCHITECTURAL_LBR_FORMAT 0x3f
#define CPUID_7_EDX_ARCH_LBR BIT(19)

#define LBR PERF_CAPABILITIES_LBR_FORMAT
#define FULL_WIDTH PERF_CAPABILITIES_FULL_WIDTH
#define METRICS PERF_CAPABILITIES_METRICS
#define SMM_FREEZE PERF_CAPABILITIES_SMM_FREEZE
#define PEBS (PERF_CAPABILITIES_PEBS_TRAP | PERF_CAPABILITIES_PEBS_FORMAT)
#define BASELINE PERF_CAPABILITIES_PEBS_BASELINE
#define TIMING PERF_CAPABILITIES_PEBS_TIMING
#define PEBS_FIELDS (PEBS | PERF_CAPABILITIES_PEBS_ARCH_REGS | BASELINE)
#define LOW_FIELDS (LBR | PEBS_FIELDS | FULL_WIDTH | METRICS)

static const struct {
	const char *name;
	uint64_t mask;
} fields[] = {
        {"LBR_FMT", LBR},
        {"PEBS_TRAP", PERF_CAPABILITIES_PEBS_TRAP},
        {"PEBS_ARCH_REG", PERF_CAPABILITIES_PEBS_ARCH_REGS},
        {"PEBS_REC_FMT", PERF_CAPABILITIES_PEBS_FORMAT},
        {"SMM_FREEZE", SMM_FREEZE},
        {"FW_WRITE", FULL_WIDTH},
        {"PEBS_BASELINE", BASELINE},
        {"PERF_METRICS_AVAILABLE", METRICS},
        {"PEBS_TIMING_INFO", TIMING},
};

/* Only the fields that were read from real parts, or that Linux prints as it boots on them. */
static const struct promise {
	const enum model_name *models;
	uint64_t value, known;
} promises[] = {
        {MODELS(INTEL_MEROM), 0x0082, FULL_WIDTH | BASELINE | METRICS},
        {MODELS(INTEL_PENRYN), 0x10c2, LOW_FIELDS},
        {MODELS(BONNELL_MODELS), 0x00c1, LOW_FIELDS},
        {MODELS(INTEL_SILVERMONT), 0x32c1, LOW_FIELDS},
        {MODELS(NEHALEM_MODELS, WESTMERE_MODELS), 0x0143, LBR | PEBS | BASELINE | FULL_WIDTH},
        {MODELS(INTEL_SANDY_BRIDGE, INTEL_SANDY_BRIDGE_X, INTEL_IVY_BRIDGE, INTEL_IVY_BRIDGE_X),
         0x21c3, LOW_FIELDS},
        {MODELS(HASWELL_MODELS), 0x32c4, LOW_FIELDS | SMM_FREEZE},
        {MODELS(BROADWELL_MODELS), 0x22c0, LOW_FIELDS & ~LBR},
        {MODELS(SKYLAKE_CLIENT_MODELS, INTEL_SKYLAKE_X), 0x23c5, LOW_FIELDS},
        {MODELS(INTEL_GOLDMONT, INTEL_GOLDMONT_D), 0x2346, LBR | PEBS | FULL_WIDTH},
        {MODELS(INTEL_GOLDMONT_PLUS), 0x2347, LBR | PEBS | FULL_WIDTH},
        {MODELS(SUNNY_COVE_CLIENT_MODELS, INTEL_ICE_LAKE_X, INTEL_ICE_LAKE_D, INTEL_SAPPHIRE_RAPIDS,
                INTEL_EMERALD_RAPIDS),
         0xe440, PEBS | BASELINE | FULL_WIDTH | METRICS},
        {MODELS(INTEL_ALDER_LAKE, INTEL_ALDER_LAKE_L, INTEL_RAPTOR_LAKE, INTEL_RAPTOR_LAKE_P,
                INTEL_RAPTOR_LAKE_S),
         0x6440, PEBS | BASELINE | FULL_WIDTH},
        {MODELS(METEOR_LAKE_MODELS), 0x26440, PEBS | BASELINE | FULL_WIDTH | TIMING},
        {MODELS(INTEL_LUNAR_LAKE, INTEL_ARROW_LAKE), 0x2e640,
         PEBS | BASELINE | FULL_WIDTH | METRICS | TIMING},
        {MODELS(INTEL_PANTHER_LAKE), 0xaf00, PERF_CAPABILITIES_PEBS_FORMAT | FULL_WIDTH | METRICS},
};

static struct promise promise_of_this_core(void)
{
	struct promise promise = {0};

	for (size_t i = 0; i < ARRAY_SIZE(promises); i++)
		if (cpu_is(&boot_cpu_model, promises[i].models))
			promise = promises[i];
	if (cpuid(7, 0).edx & CPUID_7_EDX_ARCH_LBR) {
		promise.value |= ARCHITECTURAL_LBR_FORMAT;
		promise.known |= LBR;
	}
	if (!(cpuid(1, 0).edx & CPUID_1_EDX_DS))
		promise.known &= ~(PEBS_FIELDS | TIMING);
	if (counter_caps()->model->small)
		promise.known &= ~TIMING;
	/* A core with no counter of slots need not have the metrics that its model has. */
	if (!(counter_caps()->counters & FIXED_COUNTER(3)))
		promise.known &= ~(promise.value & METRICS);
	return promise;
}

static const char *has_own_capabilities(void)
{
	if (has_intel_counters())
		return has_intel_counters();
	if (is_guest())
		return "a hypervisor chooses what a guest's IA32_PERF_CAPABILITIES offers";
	if (!counter_caps()->has_capabilities_msr)
		return "this CPU has no IA32_PERF_CAPABILITIES";
	return counter_caps()->version >= 2 ? NULL : "no model with perfmon version 1 is on record";
}

CHECK(pmc_capabilities, .name = "pmc.capabilities", .needs = has_own_capabilities,
      .about = "IA32_PERF_CAPABILITIES gives the formats and features that this model is known for")
{
	const struct promise promise = promise_of_this_core();
	const uint64_t capabilities = rdmsr(MSR_INTEL_PERF_CAPABILITIES);
	const uint64_t misc_enable = rdmsr(MSR_MISC_ENABLE);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (promise.known & fields[i].mask)
			expect_that(FIELD_GET(fields[i].mask, capabilities),
			            exactly(FIELD_GET(fields[i].mask, promise.value)),
			            "IA32_PERF_CAPABILITIES.%s, on %s,", fields[i].name,
			            counter_caps()->model->name);
	expect_that(FIELD_GET(MISC_ENABLE_PERFMON_AVAILABLE, misc_enable), exactly(1),
	            "IA32_MISC_ENABLE bit 7, Performance Monitoring Available,");
	/* Architectural PEBS, which came with version 6, does without it. */
	if (counter_caps()->version < 6)
		EXPECT(wrmsr_guarded(MSR_PEBS_ENABLE, 0),
		       "the write of 0 to IA32_PEBS_ENABLE that turns PEBS off faults");
	if (promise.known & PERF_CAPABILITIES_PEBS_TRAP)
		expect_that(FIELD_GET(MISC_ENABLE_PEBS_UNAVAILABLE, misc_enable), exactly(0),
		            "IA32_MISC_ENABLE bit 12, PEBS Unavailable, on %s,",
		            counter_caps()->model->name);
}
