/* Programming the branch records for their users. */
#include "pmu/branch/private.h"

/* Firmware may have set DEBUGCTL's other bits, and those of AMD's register are not documented. */
uint64_t branch_switched_off(void)
{
	const struct branch_unit *unit = THIS_CPU_POINTER(branch_unit);

	if (unit->caps.kind == BRANCH_KIND_LEGACY || unit->caps.kind == BRANCH_KIND_AMD_V2)
		return rdmsr(unit->controls.switch_msr) & ~unit->controls.enable;
	return unit->controls.always;
}

void branch_thaw(void)
{
	if (branch_caps()->freeze == BRANCH_FREEZE_STATUS)
		wrmsr(THIS_CPU(branch_unit).controls.thaw_msr, STATUS_BRANCHES_FROZEN);
}

static void set_freeze(const struct branch_caps *caps, bool freeze)
{
	if (caps->freeze == BRANCH_FREEZE_NONE)
		return;
	wrmsr(MSR_DEBUGCTL, (rdmsr(MSR_DEBUGCTL) & ~DEBUGCTL_FREEZE_LBR_ON_PMI) |
	                            FIELD_PUT(DEBUGCTL_FREEZE_LBR_ON_PMI, freeze));
	branch_thaw();
}

void branch_turn_off(void)
{
	struct branch_unit *unit = THIS_CPU_POINTER(branch_unit);

	if (unit->caps.kind == BRANCH_KIND_NONE)
		return;
	unit->users = unit->running_events = 0;
	THIS_CPU(branch_switch).restart_in_nmi = false;
	wrmsr(unit->controls.switch_msr, branch_switched_off());
	set_freeze(&unit->caps, false);
	THIS_CPU(branch_switch).off = branch_switched_off();
}

static void program_hardware(const struct branch_unit *unit)
{
	const struct branch_caps *caps = &unit->caps;
	const struct branch_program *program = &unit->program;

	set_freeze(caps, program->freeze);
	if (caps->type_filter && unit->controls.select_msr)
		wrmsr(unit->controls.select_msr, program->control);

	/* Worked out once: a read-modify-write of DEBUGCTL would race with the legacy freeze. */
	const uint64_t off = branch_switched_off();

	*THIS_CPU_POINTER(branch_switch) = (struct branch_switch){
	        .msr = unit->controls.switch_msr,
	        .off = off,
	        .on = caps->kind == BRANCH_KIND_ARCH ? program->control
	                                             : off | unit->controls.enable,
	        .pause_in_nmi = !program->freeze && caps->kind != BRANCH_KIND_BRS,
	        .stops_at_interrupt = !program->freeze || caps->freeze == BRANCH_FREEZE_DISABLES,
	};
	branch_clear();
}

static bool same_filter(const struct branch_filter *a, const struct branch_filter *b)
{
	return a->types == b->types && a->kernel == b->kernel && a->user == b->user &&
	       a->call_stack == b->call_stack && a->addresses_only == b->addresses_only;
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
	THIS_CPU(branch_unit).users--;
	if (!THIS_CPU(branch_unit).users)
		branch_turn_off();
}
