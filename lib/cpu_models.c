#include "lib/cpu_models.h"

bool cpu_is(const struct cpu_model *cpu, const enum model_name *models)
{
	for (; *models != END_OF_MODELS; models++)
		if (cpu->vendor == bits(*models, 31, 24) && cpu->family == bits(*models, 23, 16) &&
		    cpu->model >= bits(*models, 15, 8) && cpu->model <= bits(*models, 7, 0))
			return true;
	return false;
}

bool intel_is_nehalem_or_later(const struct cpu_model *cpu)
{
	/* These have later numbers, and are older. */
	if (cpu->vendor != VENDOR_INTEL || cpu_is(cpu, MODELS(INTEL_DUNNINGTON, BONNELL_MODELS)))
		return false;
	return cpu->family > 0xf ||
	       (cpu->family == 6 && cpu->model >= bits(INTEL_NEHALEM_EP, 7, 0));
}

unsigned amd_zen_generation(const struct cpu_model *cpu)
{
	if (cpu_is(cpu, MODELS(AMD_NAPLES, AMD_RAVEN, AMD_DALI, AMD_ZEN1_50H, HYGON_DHYANA)))
		return 1;
	if (cpu_is(cpu, MODELS(AMD_FAMILY_17H)))
		return 2;
	if (cpu_is(cpu, MODELS(AMD_MILAN, AMD_ZEN3_CLIENT)))
		return 3;
	if (cpu_is(cpu, MODELS(AMD_FAMILY_19H)))
		return 4;
	if (cpu_is(cpu, MODELS(AMD_TURIN, AMD_STRIX, AMD_GRANITE_RIDGE, AMD_KRACKAN, AMD_STRIX_HALO,
	                       AMD_ZEN5_D0H)))
		return 5;
	return cpu->vendor == VENDOR_AMD && cpu->family >= 0x1a ? 6 : 0;
}
