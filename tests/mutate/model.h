/* One copy of the simulator's model, as a library that a random guest can drive without QEMU. */
#pragma once

#include "sim/core/emulator.h"

/* Each socket has this much RAM. The upper half of the address space shows the lower again. */
#define MODEL_NODE_BYTES (3ULL << 29)
#define MODEL_2M_PAGES BIT(24) /* 4K pages lie below it, and 1G pages from 1 GiB */
#define MODEL_DS_AREA BIT(23)

enum step_kind {
	STEP_BOOT,
	STEP_RDMSR,
	STEP_WRMSR,
	STEP_RDPMC,
	STEP_READ_APIC,
	STEP_WRITE_APIC,
	STEP_READ_PCI,
	STEP_WRITE_PCI,
	STEP_EXECUTE,
	STEP_ACCESS, /* by the instruction that was executed last */
	STEP_FLUSH_LINE,
	STEP_FLUSH_PAGE,
	STEP_INTERRUPT,
	STEP_EMPTY_PEBS_BUFFER,
	STEP_HALT,
};

struct step {
	enum step_kind kind;
	unsigned cpu;     /* taken modulo their number */
	uint64_t address; /* or the number of a register */
	uint64_t value;   /* to write; an instruction's three bytes; an access's size; a vector */
	unsigned cpl;
	enum access_kind access;
	const char *profile;
};

struct answer {
	/* What a guest can see. */
	enum msr_result result;
	uint64_t value;
	uint64_t effects; /* a hash of all interrupts and writes to memory so far */
	/* The model calls the step undefined programming. */
	bool violates;
};

__attribute__((visibility("default"))) struct answer model_step(const struct step *step);
