/* Which bits DEBUGCTL keeps. */
#include <inttypes.h>

#include "tests/rig/branch_test.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/register_bits.h"

#define DEBUGCTL_BTF BIT(1)
#define DEBUGCTL_FREEZE_WHILE_SMM BIT(14)
#define DEBUGCTL_RTM_DEBUG BIT(15)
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
	if (is_intel() && (cpuid(7, 0).ebx & CPUID_7_EBX_RTM))
		defined |= DEBUGCTL_RTM_DEBUG;
	return defined;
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
