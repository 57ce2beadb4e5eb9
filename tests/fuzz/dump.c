/* Any CPUID dump, and all that the drivers conclude from it. */
#include "tools/cpu/dump.h"

#include "lib/topology.h"
#include "pmu/branch/pure/caps.h"
#include "pmu/counters/pure/caps.h"
#include "pmu/ibs/pure/caps.h"
#include "pmu/uncore/pure/amd_caps.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/registers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error = {0};
	g_autoptr(CpuidDump) dump = dump_parse((const char *)data, size, &error);

	assert(dump || *error.text);
	for (unsigned i = 0; dump && i < dump_cpu_count(dump); i++) {
		const struct cpuid_source cpu = dump_cpu(dump, i);
		const struct ibs_caps ibs = ibs_caps_from_cpuid(&cpu);

		ibs_feature_names(&ibs);
		ibs_errata_names(&ibs);
		cpu_model_from_cpuid(&cpu);
		topology_from_cpuid(&cpu);
		counter_caps_from_cpuid(&cpu);
		amd_uncore_counts(&cpu);
		assert(branch_caps_from_cpuid(&cpu).depth <= BRANCH_MAX_DEPTH);
	}
	return 0;
}
