/*
 * MSR accesses that may fault. Never use one in an NMI handler: the IRET that ends a fault
 * unblocks NMIs.
 */
#pragma once

#include "arch/x86/cpu/instructions.h"

/* On a fault each returns false, and leaves *value alone. */
bool rdmsr_guarded(uint32_t msr, uint64_t *value);
bool wrmsr_guarded(uint32_t msr, uint64_t value);
bool rdpmc_guarded(uint32_t index, uint64_t *value);
