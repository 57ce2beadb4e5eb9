#include "tools/cpu/uncore_pmus.h"

#include "pmu/uncore/pure/amd_caps.h"
#include "pmu/uncore/pure/map.h"

static void add_pmu(const struct uncore_layout *layout, void *list)
{
	Facts *pmu = facts_new();
	char text[1024];

	facts_set(pmu, "name", fact_text(layout->name));
	facts_set(pmu, "counters", fact_number(layout->box.counters));
	facts_set(pmu, "cpumask", fact_text(cpuset_format(&layout->cpumask, text, sizeof(text))));
	facts_set(pmu, "cpus", fact_text(cpuset_format(&layout->cpus, text, sizeof(text))));
	g_ptr_array_add(list, pmu);
}

struct fact uncore_pmus_of(const struct cpuid_dump *dump)
{
	const unsigned count = MIN(dump_cpu_count(dump), MAX_CPUS);
	g_autofree struct uncore_cpu *cpus = g_new0(struct uncore_cpu, count);
	const struct fact pmus = fact_list();

	for (unsigned i = 0; i < count; i++) {
		const struct cpuid_source cpu = dump_cpu(dump, i);

		if (cpu_model_from_cpuid(&cpu).vendor == VENDOR_AMD)
			cpus[i] = (struct uncore_cpu){topology_from_cpuid(&cpu),
			                              amd_uncore_caps(&cpu)};
	}
	uncore_map(cpus, count, add_pmu, pmus.list);
	return pmus;
}
