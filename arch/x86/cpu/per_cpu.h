/*
 * Per-CPU variables. They start as zero. The boot CPU uses the variables themselves; every other
 * CPU has a copy of them all, and its GS base is the distance to that copy.
 */
#pragma once

#include "lib/cpuset.h"

/* `static PER_CPU struct state state;` */
#define PER_CPU __attribute__((section(".bss.per_cpu")))

/* This CPU's instance, as an lvalue that costs one instruction. Its address cannot be taken. */
#define THIS_CPU(variable) (*(__seg_gs __typeof__(variable) *)(uintptr_t) & (variable))

#define THIS_CPU_POINTER(variable) \
	((__typeof__(variable) *)((uintptr_t) & (variable) + THIS_CPU(per_cpu_offset)))
#define PER_CPU_POINTER(variable, cpu) \
	((__typeof__(variable) *)((uintptr_t) & (variable) + per_cpu_offsets[cpu]))

extern uintptr_t per_cpu_offset; /* per CPU */
extern uintptr_t per_cpu_offsets[MAX_CPUS];
