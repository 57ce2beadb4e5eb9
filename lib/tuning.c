#include "lib/tuning.h"

#include <string.h>

#include "lib/cpu_models.h"
#include "lib/number.h"

#define MSR_MISC_ENABLE 0x1a0
#define MSR_MISC_FEATURE_CONTROL 0x1a4
#define MSR_POWER_CTL 0x1fc
#define MSR_AMD_PREFETCH_CONTROL 0xc0000108

#define MISC_ENABLE_TURBO_DISABLE BIT(38)
#define POWER_CTL_C1E_ENABLE BIT(1)
#define HWCR_CPB_DIS BIT(25)

/* Each bit disables one prefetcher. */
#define CORE_PREFETCHERS 0x0f /* L2 stream, L2 adjacent line, L1 next line, L1 by IP */
#define ATOM_PREFETCHERS 0x05 /* L2 stream, L1 next line */
#define AMD_PREFETCHERS 0x2f  /* L1Stream, L1Stride, L1Region, L2Stream, UpDown */

const char *const tuning_names[TUNINGS] = {"c1e", "turbo", "prefetch"};

static bool skip(const char **text, char separator)
{
	if (**text != separator)
		return false;
	++*text;
	return true;
}

static bool scan_change(const char **text, struct msr_change *change)
{
	uint64_t msr;

	if (!number_scan(text, &msr) || msr > UINT32_MAX || !skip(text, ':'))
		return false;
	*change = (struct msr_change){.msr = (uint32_t)msr, .mask = UINT64_MAX};
	return number_scan(text, &change->value) &&
	       (!skip(text, '/') || number_scan(text, &change->mask)) && (!**text || **text == ',');
}

bool msr_changes_parse(struct msr_changes *changes, const char *list, struct error *error)
{
	do {
		const char *item = list;
		struct msr_change change;

		if (!scan_change(&list, &change))
			return refuse(error,
			              "msr=%.*s: expected ADDRESS:VALUE or ADDRESS:VALUE/MASK, "
			              "with 0x before a number in hex",
			              (int)strcspn(item, ","), item);
		if (changes->count == MAX_MSR_CHANGES)
			return refuse(error, "msr= takes at most %d writes", MAX_MSR_CHANGES);
		change.value &= change.mask;
		changes->items[changes->count++] = change;
	} while (skip(&list, ','));
	return true;
}

/* Silvermont to Tremont by model; later Atoms say so in CPUID. */
static bool is_small_core(const struct cpu_model *model, const struct cpuid_source *cpu)
{
	return cpu_is(model, MODELS(SILVERMONT_MODELS, TREMONT_MODELS, INTEL_GOLDMONT,
	                            INTEL_GOLDMONT_D, INTEL_GOLDMONT_PLUS)) ||
	       core_type_is_atom(cpuid_leaf(cpu, 0x1a, 0).eax);
}

static struct msr_change set_bits(uint32_t msr, uint64_t mask, bool set)
{
	return (struct msr_change){.msr = msr, .mask = mask, .value = set ? mask : 0};
}

static struct msr_change intel_change(enum tuning tuning, bool on, const struct cpu_model *model,
                                      const struct cpuid_source *cpu)
{
	if (tuning == TUNING_C1E)
		return set_bits(MSR_POWER_CTL, POWER_CTL_C1E_ENABLE, on);
	/* CPUID's turbo bit reads 0 where there is none, and where it is disabled already. */
	if (tuning == TUNING_TURBO)
		return set_bits(
		        MSR_MISC_ENABLE,
		        on || (cpuid_leaf(cpu, 6, 0).eax & BIT(1)) ? MISC_ENABLE_TURBO_DISABLE : 0,
		        !on);
	/* Xeon Phi's two are bits 0 and 1. */
	if (cpu_is(model, MODELS(INTEL_KNIGHTS_LANDING, INTEL_KNIGHTS_MILL)))
		return set_bits(MSR_MISC_FEATURE_CONTROL, MASK(1, 0), !on);
	return set_bits(MSR_MISC_FEATURE_CONTROL,
	                is_small_core(model, cpu) ? ATOM_PREFETCHERS : CORE_PREFETCHERS, !on);
}

const char *tuning_change(enum tuning tuning, bool on, const struct cpuid_source *cpu,
                          struct msr_change *change)
{
	const struct cpu_model model = cpu_model_from_cpuid(cpu);
	const bool amd = model.vendor == VENDOR_AMD;

	if (model.under_hypervisor)
		return "a guest's write would not reach the CPU; set it on the host";
	if (intel_is_nehalem_or_later(&model))
		*change = intel_change(tuning, on, &model, cpu);
	else if (amd && tuning == TUNING_TURBO && (cpuid_leaf(cpu, 0x80000007, 0).edx & BIT(9)))
		*change = set_bits(MSR_AMD_HWCR, HWCR_CPB_DIS, !on);
	else if (amd && tuning == TUNING_PREFETCH && (cpuid_leaf(cpu, 0x80000021, 0).eax & BIT(13)))
		*change = set_bits(MSR_AMD_PREFETCH_CONTROL, AMD_PREFETCHERS, !on);
	else
		return "this CPU has no known switch for it; use the firmware's setup, or msr=";
	return NULL;
}
