/* Changes to MSRs that set the conditions of a run: those with a name, and those of msr=. */
#pragma once

#include "lib/cpuid.h"
#include "lib/error.h"

#define MSR_AMD_HWCR 0xc0010015
#define MAX_MSR_CHANGES 16

/* The bits of `mask` take those of `value`. */
struct msr_change {
	uint32_t msr;
	uint64_t value, mask;
};

struct msr_changes {
	size_t count;
	struct msr_change items[MAX_MSR_CHANGES];
};

/* Appends the changes of "ADDRESS:VALUE[/MASK],...". */
bool msr_changes_parse(struct msr_changes *changes, const char *list, struct error *error);

enum tuning {
	TUNING_C1E,
	TUNING_TURBO,
	TUNING_PREFETCH,
	TUNINGS
};

/* As the options spell them. */
extern const char *const tuning_names[TUNINGS];

/* Gives the change that switches the feature on or off, and returns NULL; or returns why not. */
const char *tuning_change(enum tuning tuning, bool on, const struct cpuid_source *cpu,
                          struct msr_change *change);
