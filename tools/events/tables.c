/* libpfm4 detects only the CPU that it runs on, and the events are for another machine. */
#include "tools/events/tables.h"

#include "lib/cpu_models.h"

static const struct {
	const char *name;
	const enum model_name *models;
	uint32_t core_type; /* on a hybrid part this outranks the model */
} intel_tables[] = {
        {"core", .models = MODELS(CORE_2_MODELS)},
        {"nhm", .models = MODELS(INTEL_NEHALEM_EP, INTEL_NEHALEM, INTEL_NEHALEM_G)},
        {"nhm_ex", .models = MODELS(INTEL_NEHALEM_EX)},
        {"wsm", .models = MODELS(INTEL_WESTMERE, INTEL_WESTMERE_EX)},
        {"wsm_dp", .models = MODELS(INTEL_WESTMERE_EP)},
        {"snb", .models = MODELS(INTEL_SANDY_BRIDGE)},
        {"snb_ep", .models = MODELS(INTEL_SANDY_BRIDGE_X)},
        {"ivb", .models = MODELS(INTEL_IVY_BRIDGE)},
        {"ivb_ep", .models = MODELS(INTEL_IVY_BRIDGE_X)},
        {"hsw", .models = MODELS(INTEL_HASWELL, INTEL_HASWELL_L, INTEL_HASWELL_G)},
        {"hsw_ep", .models = MODELS(INTEL_HASWELL_X)},
        {"bdw", .models = MODELS(INTEL_BROADWELL, INTEL_BROADWELL_G)},
        {"bdw_ep", .models = MODELS(INTEL_BROADWELL_X, INTEL_BROADWELL_D)},
        {"skl", .models = MODELS(SKYLAKE_CLIENT_MODELS)},
        {"skx", .models = MODELS(INTEL_SKYLAKE_X)},
        {"icl", .models = MODELS(SUNNY_COVE_CLIENT_MODELS)},
        {"icx", .models = MODELS(INTEL_ICE_LAKE_X, INTEL_ICE_LAKE_D)},
        {"spr", .models = MODELS(INTEL_SAPPHIRE_RAPIDS, INTEL_EMERALD_RAPIDS)},
        {"slm", .models = MODELS(SILVERMONT_MODELS)},
        {"glm", .models = MODELS(INTEL_GOLDMONT, INTEL_GOLDMONT_D)},
        {"tmt", .models = MODELS(TREMONT_MODELS)},
        {"adl_glc", .core_type = CORE_TYPE_GOLDEN_COVE},
        {"adl_grt", .core_type = CORE_TYPE_GRACEMONT},
};

static const char *amd_table_of(const struct cpu_model *cpu)
{
	static const char *const by_family[] = {
	        [0x10] = "amd64_fam10h_istanbul",   [0x11] = "amd64_fam11h_turion",
	        [0x12] = "amd64_fam12h_llano",      [0x14] = "amd64_fam14h_bobcat",
	        [0x15] = "amd64_fam15h_interlagos", [0x16] = "amd64_fam16h",
	};
	static const char *const by_generation[] = {
	        [1] = "amd64_fam17h_zen1", [2] = "amd64_fam17h_zen2", [3] = "amd64_fam19h_zen3",
	        [4] = "amd64_fam19h_zen4", [5] = "amd64_fam1ah_zen5",
	};
	const unsigned zen = amd_zen_generation(cpu);

	if (zen)
		return zen < ARRAY_SIZE(by_generation) ? by_generation[zen] : NULL;
	return cpu->family < ARRAY_SIZE(by_family) ? by_family[cpu->family] : NULL;
}

const char *event_table_of(const struct core_type *type)
{
	const struct cpu_model cpu = cpu_model_from_cpuid(&type->first_cpu);

	if (cpu.vendor == VENDOR_AMD)
		return amd_table_of(&cpu);
	for (size_t i = 0; i < ARRAY_SIZE(intel_tables); i++)
		if (intel_tables[i].models ? cpu_is(&cpu, intel_tables[i].models)
		                           : intel_tables[i].core_type == type->caps.core_type)
			return intel_tables[i].name;
	return NULL;
}
