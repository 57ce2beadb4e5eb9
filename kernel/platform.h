/*
 * What the kernel runs on. No driver behaves differently for it.
 */
#pragma once

#include <stdbool.h>

struct platform {
	const char *kind;    /* hardware, hypervisor, emulator or simulator */
	char hypervisor[13]; /* its signature, or empty */
	char simulator[257]; /* its settings, or empty */
};

struct platform platform_detect(void);

/* Whether it is a fault to lack what CPUID lists. Emulators and hypervisors often do, by design. */
bool platform_owes_its_pmu(void);
