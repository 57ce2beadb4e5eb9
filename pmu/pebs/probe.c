/* Finding each CPU's PEBS. */
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "pmu/pebs/private.h"

static void quiesce(void)
{
	struct pebs_unit *unit = this_pebs_unit();

	*unit = (struct pebs_unit){.caps = unit->caps};
	if (unit->caps.absent || !unit->caps.counters)
		return;
	pebs_turn_off(unit);
	counters_clear_status(pebs_status_bit());
}

static bool registers_answer(const struct pebs_unit *unit)
{
	uint64_t ignored;

	if (is_architectural(unit))
		return rdmsr_guarded(MSR_PEBS_BASE, &ignored) &&
		       rdmsr_guarded(MSR_PEBS_INDEX, &ignored);
	return rdmsr_guarded(MSR_DS_AREA, &ignored) && rdmsr_guarded(MSR_PEBS_ENABLE, &ignored) &&
	       (!unit->caps.groups || rdmsr_guarded(MSR_PEBS_DATA_CFG, &ignored));
}

static void probe(void)
{
	const struct counter_unit *counters = this_counter_unit();
	struct pebs_unit *unit = this_pebs_unit();
	struct pebs_msrs msrs = {
	        .microcode = boot_cpu_model.under_hypervisor ? 0 : this_cpu()->microcode};

	if (!counters->absent && counters->caps.has_capabilities_msr) {
		rdmsr_guarded(MSR_INTEL_PERF_CAPABILITIES, &msrs.perf_capabilities);
		rdmsr_guarded(MSR_MISC_ENABLE, &msrs.misc_enable);
	}
	unit->caps = pebs_caps_from_machine(&this_cpuid, &counters->caps, msrs);
	unit->caps.counters &= counters->usable;
	if (counters->absent)
		unit->caps.absent = counters->absent;
	if (!unit->caps.absent && !unit->caps.counters)
		unit->caps.absent =
		        "none of the counters that can record is free; firmware may hold them";
	unit->caps.registers_fault = !unit->caps.absent && !registers_answer(unit);
	if (unit->caps.registers_fault)
		unit->caps.absent = "PEBS is enumerated, but its registers fault";
	counters_set_recorder(&pebs_recorder, unit->caps.absent ? 0 : pebs_status_bit());
	quiesce();
}

/* After the counters, which must be off before PEBS is. */
PMU_DRIVER(2, pebs, .probe = probe, .quiesce = quiesce);
