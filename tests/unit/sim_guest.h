/* A stand-in for QEMU: the test is the guest. Memory is mapped one to one, in 1 GiB pages. */
#pragma once

#include "sim/core/emulator.h"

#define GUEST_DATA 0x10000 /* free, up to the code */
#define GUEST_CODE 0x100000
#define GUEST_NODE_BYTES BIT(28)

struct guest {
	struct cpu *cpu; /* the one that runs */
	unsigned interrupts;
	uint64_t interrupted_after; /* instructions, at the last one */
	uint64_t skipped;           /* nanoseconds in which no instruction ran */
	bool x2apic;
	struct registers registers;
	uint64_t memory[GUEST_CODE / sizeof(uint64_t)]; /* all that the model may read or write */
};

extern struct guest guest;

/* Starts the CPUs that the launcher would choose. It may be called again. */
void guest_start(GPtrArray *description, struct options options);
void guest_boot(const char *profile, struct options options);

/* Each instruction is at GUEST_CODE. */
void guest_nops(uint64_t count);
void guest_access(enum access_kind kind, uint64_t address);

/* These two fail the test on #GP. */
uint64_t guest_rdmsr(uint32_t msr);
void guest_wrmsr(uint32_t msr, uint64_t value);
