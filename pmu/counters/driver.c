/* Finding each CPU's counters, and making a PMU of each core type. */
#include <stdio.h>
#include <string.h>

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "arch/x86/memory/memory.h"
#include "pmu/counters/private.h"
#include "pmu/counters/pure/terms.h"

PER_CPU struct counter_driver counter_driver;

struct core_pmu {
	struct pmu pmu;
	struct event_format formats[COUNTER_MAX_TERMS];
	struct name_list features;
};

static bool exact_ip(const struct event *event, const struct sample *sample, uint64_t *ip)
{
	*ip = sample->ip;
	return counter_of(event)->ip_is_exact;
}

static const struct pmu_ops ops = {
        .exact_ip = exact_ip,
        .open = counter_open,
        .start = counter_start,
        .stop = counter_stop,
        .read = counter_read,
        .poll = counter_poll,
        .close = counter_close,
};

const struct counter_unit *counter_unit_of(unsigned cpu)
{
	return &PER_CPU_POINTER(counter_driver, cpu)->unit;
}

NMI_CODE const struct counter_unit *this_counter_unit(void)
{
	return &this_driver()->unit;
}

/* NULL if memory is short. */
static struct pmu *make_pmu(const struct counter_unit *unit)
{
	struct core_pmu *core = memory_keep(sizeof(*core));

	if (!core)
		return NULL;
	counter_list_terms(&unit->caps, core->formats);
	core->features = counter_feature_names(&unit->caps);
	core->pmu = (struct pmu){
	        .kind = PMU_CORE,
	        .counters = __builtin_popcountll(unit->usable),
	        .features = core->features.text,
	        .formats = core->formats,
	        .ops = &ops,
	        .event_size = sizeof(struct counter),
	};
	snprintf(core->pmu.name, sizeof(core->pmu.name), "%s", unit->caps.pmu_name);
	pmu_register(&core->pmu);
	return &core->pmu;
}

void counters_quiesce(void)
{
	struct counter_driver *driver = this_driver();

	if (!driver->unit.usable)
		return;
	apic_write(APIC_LVT_PERFORMANCE, APIC_NMI | APIC_MASKED);
	ONCE(driver->sampling) = 0;
	memset(driver->holders, 0, sizeof(driver->holders));
	counters_set_sampling(driver, 0);
	memset(driver->extra_holders, 0, sizeof(driver->extra_holders));
	counters_enable(0);
	driver->fixed_control = driver->firmware_fixed_control;
	for_each_bit(number, driver->unit.usable)
		counter_write_select(number, 0);
	if (driver->unit.caps.status_msr)
		counters_clear_status(rdmsr(driver->unit.caps.status_msr) &
		                      driver->unit.caps.status_bits);
	counters_set_freeze(false);
	counters_set_unmask_order(driver->unit.caps.unmask);
}

static void probe(void)
{
	struct counter_driver *driver = this_driver();
	struct counter_unit *unit = &driver->unit;
	uint64_t capabilities;

	unit->caps = counter_caps_from_cpuid(&this_cpuid);
	if (unit->caps.absent) {
		unit->absent = unit->caps.absent;
		return;
	}
	if (unit->caps.has_capabilities_msr &&
	    rdmsr_guarded(MSR_INTEL_PERF_CAPABILITIES, &capabilities))
		counter_caps_add_capabilities(&unit->caps, capabilities);
	driver->control_msr = unit->caps.control_msr;
	driver->clear_msr = unit->caps.clear_msr;
	unit->absent = "a core-counter register faulted, so the PMU is only partly there";
	unit->survey.cut_short = true;
	unit->absent = counters_survey(driver); /* a fault never returns here */
	unit->survey.cut_short = false;
	counters_quiesce();
}

/* In a fixed order, so that the ids do not depend on which type the boot CPU is. */
static void publish(void)
{
	static const char *const names[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct pmu *pmu = NULL;

		for_each_cpu(cpu, &online_cpus) {
			const struct counter_unit *unit = counter_unit_of(cpu);

			if (!unit->usable || strcmp(unit->caps.pmu_name, names[i]) != 0)
				continue;
			pmu = pmu ?: make_pmu(unit);
			if (pmu)
				cpuset_add(&pmu->cpus, cpu);
		}
	}
	for_each_cpu(cpu, &online_cpus)
		if (counter_unit_of(cpu)->absent)
			pmu_explain_absence("cpu", counter_unit_of(cpu)->absent);
}

PMU_DRIVER(1, counters, .probe = probe, .publish = publish, .quiesce = counters_quiesce);
