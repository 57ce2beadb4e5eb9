/* Finding IBS on each CPU, and publishing its two PMUs. */
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/smp/apic.h"
#include "pmu/ibs/private.h"

struct ibs_caps ibs_caps;

static struct ibs_engine *const engines[] = {&ibs_fetch_engine, &ibs_op_engine};
static struct cpuset wired_cpus;
static const char *why_absent;

/* Earlier software may have left an engine running, so the interrupt is unmasked last. */
static void quiesce(void)
{
	if (!cpuset_has(&wired_cpus, this_cpu_number()))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
		if (ibs_caps.features & engines[i]->feature)
			ibs_disable(engines[i], rdmsr(engines[i]->control_msr));
	apic_write(ibs_lvt(), APIC_NMI);
}

static void probe(void)
{
	if (this_cpu_number() == 0)
		ibs_caps = ibs_caps_from_cpuid(&this_cpuid);
	const char *why_not = ibs_caps.absent ?: ibs_find_interrupt();

	if (why_not) {
		why_absent = why_not;
		return;
	}
	cpuset_add(&wired_cpus, this_cpu_number());
	quiesce();
}

static void publish(void)
{
	static struct name_list features;

	features = ibs_feature_names(&ibs_caps);
	pmu_explain_absence("ibs", why_absent ?: "this CPU's IBS lacks that engine");
	for (size_t i = 0; i < ARRAY_SIZE(engines) && cpuset_count(&wired_cpus); i++) {
		struct pmu *pmu = &engines[i]->pmu;

		if (!(ibs_caps.features & engines[i]->feature))
			continue;
		pmu->kind = PMU_SAMPLER;
		pmu->ops = &ibs_ops;
		pmu->counters = 1;
		pmu->cpus = wired_cpus;
		pmu->features = features.text;
		pmu->event_size = sizeof(struct ibs_event);
		pmu_register(pmu);
	}
}

PMU_DRIVER(3, ibs, .probe = probe, .publish = publish, .quiesce = quiesce);
