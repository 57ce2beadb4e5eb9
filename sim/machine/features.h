#ifndef SIM_MACHINE_FEATURES_H
#define SIM_MACHINE_FEATURES_H

#include "sim/machine/cpuid.h"

/* Each instruction set contains those after it. The newest is the default. */
enum isa {
	ISA_APART = -1, /* for a feature that goes with none of them */
	ISA_ADX,
	ISA_AVX2,
	ISA_AVX,
	ISA_XSAVE,
	ISA_SSE,
};

/* Sets the CPUID bits of an instruction set. */
void features_list(struct cpuid *cpuid, enum isa isa);
/* QEMU's -cpu argument. The caller frees it. */
char *features_for_qemu(const struct cpuid *cpuid);

#endif
