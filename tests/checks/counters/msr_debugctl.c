/* Which bits DEBUGCTL keeps. */
#include <inttypes.h>

#include "pmu/pebs/pure/registers.h"
#include "tests/rig/branch_test.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/register_bits.h"

#define DEBUGCTL_BTF BIT(1)
#define DEBUGCTL_TR BIT(6)
#define DEBUGCTL_BTS BIT(7)
#define DEBUGCTL_BTINT BIT(8)
#define DEBUGCTL_BTS_OFF MASK(10, 9) /* BTS_OFF_OS and BTS_OFF_USR */
#define DEBUGCTL_FREEZE_WHILE_SMM BIT(14)
#define DEBUGCTL_RTM_DEBUG BIT(15)
#define PERF_CAPABILITIES_SMM_FREEZE BIT(12)
#define MISC_ENABLE_BTS_UNAVAILABLE BIT(11)
#define CPUID_1_ECX_DS_CPL BIT(4)
#define CPUID_7_EBX_RTM BIT(11)

static const char *has_own_debugctl(void)
{
	if (has_counters() || !is_guest())
		return has_counters();
	return "a hypervisor keeps most bits of DEBUGCTL to itself";
}

/* Single-stepping on branches does nothing while the trap flag is clear. */
static uint64_t debugctl_bits(void)
{
	const struct counter_caps *caps = counter_caps();
	uint64_t defined = DEBUGCTL_BTF;

	if (!is_intel() || branch_caps_from_cpuid(&this_cpuid).kind == BRANCH_KIND_LEGACY)
		defined |= DEBUGCTL_LBR;
	if (branch_caps()->freeze)
		defined |= DEBUGCTL_FREEZE_LBR_ON_PMI;
	if (is_intel() && caps->status_msr)
		defined |= DEBUGCTL_FREEZE_COUNTERS_ON_PMI;
	if (caps->has_capabilities_msr &&
	    (rdmsr(MSR_INTEL_PERF_CAPABILITIES) & PERF_CAPABILITIES_SMM_FREEZE))
		defined |= DEBUGCTL_FREEZE_WHILE_SMM;
	return defined;
}

/* One at a time: a branch is stored, and needs a buffer, only with both TR and BTS set. */
static uint64_t debugctl_lone_bits(void)
{
	const struct cpuid_regs features = cpuid(1, 0);
	uint64_t defined = 0;

	if (features.edx & CPUID_1_EDX_DS &&
	    !(rdmsr(MSR_MISC_ENABLE) & MISC_ENABLE_BTS_UNAVAILABLE))
		defined = DEBUGCTL_TR | DEBUGCTL_BTS | DEBUGCTL_BTINT |
		          (features.ecx & CPUID_1_ECX_DS_CPL ? DEBUGCTL_BTS_OFF : 0);
	return defined | (cpuid(7, 0).ebx & CPUID_7_EBX_RTM ? DEBUGCTL_RTM_DEBUG : 0);
}

CHECK(msr_debugctl, .name = "msr.debugctl", .needs = has_own_debugctl,
      .about = "The documented bits of DEBUGCTL read back, and on Intel a reserved one faults")
{
	const uint64_t found = rdmsr(MSR_DEBUGCTL);
	const struct stored debugctl =
	        stored_bits(by_vendor("IA32_DEBUGCTL", "DebugCtl"), MSR_DEBUGCTL, debugctl_bits());

	/* An earlier test can have left call-stack mode chosen, which must not meet the freeze. */
	if (!has_running_branch_records())
		test_acquire_branches(BIT(BRANCHES_ANY));
	expect_each_bit_stored(&debugctl);
	for_each_bit(bit, is_intel() ? debugctl_lone_bits() : 0)
		expect_stored(&debugctl, BIT(bit));
	wrmsr(MSR_DEBUGCTL, debugctl.kept);
	if (is_intel())
		expect_refused(debugctl.name, MSR_DEBUGCTL, 63, "which is reserved");
	if (branch_caps()->kind == BRANCH_KIND_ARCH) {
		wrmsr(MSR_DEBUGCTL, debugctl.kept | DEBUGCTL_LBR);
		expect_that(rdmsr(MSR_DEBUGCTL), exactly_hex(debugctl.kept),
		            "IA32_DEBUGCTL, whose bit 0 architectural LBR ignores,");
	}
	wrmsr(MSR_DEBUGCTL, found);
	if (found)
		test_observe("firmware or msr= left %#" PRIx64 " in %s", found, debugctl.name);
}
