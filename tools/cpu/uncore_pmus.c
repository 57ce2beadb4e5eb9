#include "tools/cpu/uncore_pmus.h"

#include "pmu/uncore/pure/amd_caps.h"
#include "pmu/uncore/pure/map.h"

static void add_pmu(const struct uncore_layout *layout, void *list)
{
	char cpumask[1024], cpus[1024];

	json_array_append_new(list,
	                      json_pack("{ss si ss ss}", "name", layout->name, "counters",
	                                layout->box.counters, "cpumask",
	                                cpuset_format(&layout->cpumask, cpumask, sizeof(cpumask)),
	                                "cpus", cpuset_format(&layout->cpus, cpus, sizeof(cpus))));
}

json_t *uncore_pmus_of(const struct cpuid_dump *dump)
{
	const unsigned count = MIN(dump_cpu_count(dump), MAX_CPUS);
	g_autofree struct uncore_cpu *cpus = g_new0(struct uncore_cpu, count);
	json_t *list = json_array();

	for (unsigned i = 0; i < count; i++) {
		const struct cpuid_source cpu = dump_cpu(dump, i);

		if (cpu_model_from_cpuid(&cpu).vendor == VENDOR_AMD)
			cpus[i] = (struct uncore_cpu){topology_from_cpuid(&cpu),
			                              amd_uncore_caps(&cpu)};
	}
	uncore_map(cpus, count, add_pmu, list);
	return list;
}
