/* Finding a CPU's branch records, and trying them. */
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "pmu/branch/private.h"

#define CPUID_PDCM BIT(15)
#define TEST_ADDRESS 0x1000 /* the same in every format */

static const struct branch_controls controls_by_kind[] = {
        [BRANCH_KIND_LEGACY] = {.switch_msr = MSR_DEBUGCTL,
                                .enable = DEBUGCTL_LBR,
                                .select_msr = MSR_LBR_SELECT,
                                .top_msr = MSR_LBR_TOS,
                                .thaw_msr = MSR_INTEL_GLOBAL_CLEAR},
        [BRANCH_KIND_ARCH] = {.switch_msr = MSR_ARCH_LBR_CTL,
                              .enable = ARCH_LBR_ENABLE,
                              .thaw_msr = MSR_INTEL_GLOBAL_CLEAR},
        [BRANCH_KIND_AMD_V2] = {.switch_msr = MSR_AMD_DEBUG_EXTN_CFG,
                                .enable = AMD_LBR_ENABLE,
                                .select_msr = MSR_AMD_LBR_SELECT,
                                .thaw_msr = MSR_AMD_GLOBAL_CLEAR},
        [BRANCH_KIND_BRS] = {.switch_msr = MSR_AMD_DEBUG_EXTN_CFG,
                             .enable = BRS_ENABLE,
                             .always = BRS_MUST_BE_SET,
                             .top_msr = MSR_AMD_DEBUG_EXTN_CFG},
};

static struct branch_caps enumerate(void)
{
	const struct branch_caps caps = branch_caps_from_cpuid(&this_cpuid);
	uint64_t capabilities;

	if (caps.kind != BRANCH_KIND_LEGACY)
		return caps;
	if (!(cpuid(1, 0).ecx & CPUID_PDCM) ||
	    !rdmsr_guarded(MSR_INTEL_PERF_CAPABILITIES, &capabilities))
		return (struct branch_caps){
		        .absent = "there is no IA32_PERF_CAPABILITIES to give the LBR format"};
	return branch_caps_from_machine(&this_cpuid, capabilities);
}

static void lay_out(struct branch_unit *unit)
{
	const struct branch_caps *caps = &unit->caps;

	unit->controls = controls_by_kind[caps->kind];
	THIS_CPU(branch_switch).msr = unit->controls.switch_msr;
	unit->bank_msrs[unit->banks++] = caps->from_msr;
	if (branch_has_to_msr(caps))
		unit->bank_msrs[unit->banks++] =
		        branch_msr_stride(caps) == 1 ? caps->to_msr : caps->from_msr + caps->depth;
	if (caps->info_msr)
		unit->bank_msrs[unit->banks++] = caps->info_msr;
}

static bool readable(uint32_t msr)
{
	uint64_t value;

	return !msr || rdmsr_guarded(msr, &value);
}

/* AMD documents no write to an entry but 0. */
static bool keeps_an_entry(const struct branch_caps *caps)
{
	uint64_t kept = 0;

	if (caps->kind != BRANCH_KIND_LEGACY && caps->kind != BRANCH_KIND_ARCH)
		return true;
	return wrmsr_guarded(caps->from_msr, TEST_ADDRESS) &&
	       rdmsr_guarded(caps->from_msr, &kept) && kept == TEST_ADDRESS;
}

/* A hypervisor may fault on these registers, or take every write and keep none. */
static bool registers_answer(const struct branch_unit *unit)
{
	const struct branch_caps *caps = &unit->caps;
	const struct branch_controls *controls = &unit->controls;
	uint64_t switched = 0;

	/* Entries past the depth that earlier software chose do not exist. */
	if (caps->kind == BRANCH_KIND_ARCH && !wrmsr_guarded(MSR_ARCH_LBR_DEPTH, caps->depth))
		return false;
	if (!readable(controls->switch_msr) || !readable(controls->top_msr) ||
	    (caps->type_filter && !readable(controls->select_msr)))
		return false;
	for (unsigned bank = 0; bank < unit->banks; bank++)
		if (!readable(unit->bank_msrs[bank] + caps->depth - 1))
			return false;
	/* Firmware can leave a filter that is undefined once recording is on. */
	if (caps->type_filter && controls->select_msr && !wrmsr_guarded(controls->select_msr, 0))
		return false;

	const uint64_t off = branch_switched_off();

	return wrmsr_guarded(controls->switch_msr, off | controls->enable) &&
	       rdmsr_guarded(controls->switch_msr, &switched) &&
	       wrmsr_guarded(controls->switch_msr, off) && (switched & controls->enable) &&
	       keeps_an_entry(caps);
}

static void try_xsaves(void *records)
{
	cr4_set(CR4_OSXSAVE);
	wrmsr(MSR_XSS, rdmsr(MSR_XSS) | BIT(XSAVE_LBR_COMPONENT));
	branch_save_by_xsaves(records);
}

/* It must give the entry that keeps_an_entry() left. Else samples read the MSRs. */
static bool xsaves_works(void)
{
	struct branch_records records;
	struct fault fault;

	return fault_protect(try_xsaves, &records, &fault) && records.count &&
	       records.at[0].from == TEST_ADDRESS;
}

static void probe(void)
{
	struct branch_unit *unit = THIS_CPU_POINTER(branch_unit);

	unit->caps = enumerate();
	if (unit->caps.kind == BRANCH_KIND_NONE)
		return;
	lay_out(unit);
	if (!registers_answer(unit))
		unit->caps = (struct branch_caps){
		        .absent = "the branch-record MSRs fault or do not keep what is written"};
	unit->caps.xsaves = unit->caps.xsaves && xsaves_works();
	branch_turn_off();
}

/* On every machine: where there are no records, it is the payload that says why not. */
static void publish(void)
{
	counter_add_payload(&branch_payload);
}

PMU_DRIVER(8, branch, .probe = probe, .publish = publish, .quiesce = branch_turn_off);
