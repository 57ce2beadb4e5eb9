/* Finding a CPU's branch records, and programming them. */
#include "pmu/branch/branch.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "pmu/branch/pure/registers.h"
#include "pmu/counters/pure/registers.h"

#define CPUID_PDCM BIT(15)

PER_CPU struct branch_unit branch_unit;

static const struct controls {
	uint32_t switch_msr, select_msr, top_msr;
	uint32_t thaw_msr; /* it clears bit 58 of the global status */
	uint64_t enable, always;
} controls_by_kind[] = {
        [BRANCH_KIND_LEGACY] = {.switch_msr = MSR_BRANCH_DEBUGCTL,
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

const struct branch_program *branch_program(void)
{
	return &THIS_CPU_POINTER(branch_unit)->program;
}

uint32_t branch_switch_msr(void)
{
	return THIS_CPU(branch_unit).switch_msr;
}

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
	const struct controls *controls = &controls_by_kind[caps->kind];

	unit->switch_msr = controls->switch_msr;
	unit->idle = controls->always;
	/* The register's other bits are not documented, so they keep what they hold. */
	if (caps->kind == BRANCH_KIND_AMD_V2 && rdmsr_guarded(unit->switch_msr, &unit->idle))
		unit->idle &= ~controls->enable;
	unit->off = unit->idle;
	unit->top_msr = controls->top_msr;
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
	const uint64_t address = 0x1000; /* the same in every format */
	uint64_t kept = 0;

	if (caps->kind != BRANCH_KIND_LEGACY && caps->kind != BRANCH_KIND_ARCH)
		return true;
	return wrmsr_guarded(caps->from_msr, address) && rdmsr_guarded(caps->from_msr, &kept) &&
	       kept == address;
}

/* A hypervisor may fault on these registers, or take every write and keep none. */
static bool registers_answer(const struct branch_unit *unit)
{
	const struct branch_caps *caps = &unit->caps;
	const struct controls *controls = &controls_by_kind[caps->kind];
	uint64_t switched = 0;

	/* Entries past the depth that earlier software chose do not exist. */
	if (caps->kind == BRANCH_KIND_ARCH && !wrmsr_guarded(MSR_ARCH_LBR_DEPTH, caps->depth))
		return false;
	if (!readable(unit->top_msr) || (caps->type_filter && !readable(controls->select_msr)))
		return false;
	for (unsigned bank = 0; bank < unit->banks; bank++)
		if (!readable(unit->bank_msrs[bank] + caps->depth - 1))
			return false;
	/* Firmware can leave a filter that is undefined once recording is on. */
	if (caps->type_filter && controls->select_msr && !wrmsr_guarded(controls->select_msr, 0))
		return false;
	return wrmsr_guarded(unit->switch_msr, unit->off | controls->enable) &&
	       rdmsr_guarded(unit->switch_msr, &switched) &&
	       wrmsr_guarded(unit->switch_msr, unit->off) && (switched & controls->enable) &&
	       keeps_an_entry(caps);
}

void branch_thaw(void)
{
	const struct branch_caps *caps = branch_caps();

	if (caps->freeze == BRANCH_FREEZE_STATUS)
		wrmsr(controls_by_kind[caps->kind].thaw_msr, STATUS_BRANCHES_FROZEN);
}

static void set_freeze(const struct branch_caps *caps, bool freeze)
{
	if (caps->freeze == BRANCH_FREEZE_NONE)
		return;
	wrmsr(MSR_BRANCH_DEBUGCTL, (rdmsr(MSR_BRANCH_DEBUGCTL) & ~DEBUGCTL_FREEZE_LBR_ON_PMI) |
	                                   FIELD_PUT(DEBUGCTL_FREEZE_LBR_ON_PMI, freeze));
	branch_thaw();
}

static void turn_off(void)
{
	struct branch_unit *unit = THIS_CPU_POINTER(branch_unit);

	if (unit->caps.kind == BRANCH_KIND_NONE)
		return;
	unit->off = unit->idle;
	unit->users = unit->running_events = 0;
	branch_pause();
	set_freeze(&unit->caps, false);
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
	turn_off();
}

PMU_DRIVER(8, branch, .probe = probe, .quiesce = turn_off);

static void program_hardware(struct branch_unit *unit)
{
	const struct branch_caps *caps = &unit->caps;
	const struct branch_program *program = &unit->program;
	const struct controls *controls = &controls_by_kind[caps->kind];

	set_freeze(caps, program->freeze);
	if (caps->type_filter && controls->select_msr)
		wrmsr(controls->select_msr, program->control);
	/* Worked out once: a read-modify-write of DEBUGCTL would race with the legacy freeze. */
	if (caps->kind == BRANCH_KIND_LEGACY)
		unit->off = rdmsr(MSR_BRANCH_DEBUGCTL) & ~DEBUGCTL_LBR;
	unit->on = caps->kind == BRANCH_KIND_ARCH ? program->control : unit->off | controls->enable;

	unit->pause_in_nmi = !program->freeze && caps->kind != BRANCH_KIND_BRS;
	unit->stops_at_interrupt = !program->freeze || caps->freeze == BRANCH_FREEZE_DISABLES;
	branch_clear();
}

static bool same_filter(const struct branch_filter *a, const struct branch_filter *b)
{
	return a->types == b->types && a->kernel == b->kernel && a->user == b->user &&
	       a->call_stack == b->call_stack;
}

bool branch_acquire(const struct branch_filter *filter, struct error *error)
{
	struct branch_unit *unit = THIS_CPU_POINTER(branch_unit);

	if (unit->users && !same_filter(filter, &unit->program.filter))
		return refuse(error,
		              "a CPU has one branch filter, and another event set a different "
		              "one; name the rings with branches=...,u,k");
	if (!unit->users) {
		if (!branch_filter_encode(&unit->caps, filter, &unit->program, error))
			return false;
		program_hardware(unit);
	}
	unit->users++;
	return true;
}

void branch_release(void)
{
	if (!--THIS_CPU(branch_unit).users)
		turn_off();
}
