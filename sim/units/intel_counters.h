/* Intel's architectural performance monitoring, versions 1 to 6. */
#ifndef SIM_UNITS_INTEL_COUNTERS_H
#define SIM_UNITS_INTEL_COUNTERS_H

#include "sim/units/counters.h"
#include "sim/units/intel_models.h"

#define STATUS_PEBS_THRESHOLD BIT(54)
#define STATUS_COUNTERS_FROZEN BIT(59)
#define STATUS_CONDITION_CHANGED BIT(63)

#define SELECT_ADAPTIVE BIT(34)
#define FIXED_ADAPTIVE(j) BIT(32 + 4 * (j))

/* Registers that only hold a value. */
enum {
	OFFCORE_0,
	OFFCORE_1,
	LOAD_LATENCY,
	FRONT_END,
	METRICS,
	FORCE_ABORT,
	STORED_REGISTERS
};

struct intel {
	struct counters *counters;
	const struct intel_model *model;
	unsigned version;
	uint64_t capabilities;
	uint64_t select_bits, fixed_bits, control_bits, status_bits; /* what a write may set */
	uint64_t fixed_control;
	uint64_t stored[STORED_REGISTERS];
	uint64_t written;  /* counters that have not run since they were written */
	uint64_t firmware; /* counters that firmware holds */
	void (*programmed)(struct cpu *cpu); /* PEBS has the last word on what a counter counts */
};

#define CAPABILITY_FULL_WIDTH BIT(13)

struct intel *intel_of(const struct cpu *cpu);
/* Works out which counters and register bits the CPU has. */
void intel_enumerate(const struct cpu *cpu, struct intel *intel);
/* Derives each counter's events from the registers, and reports what the errata forbid. */
void intel_program(struct cpu *cpu, struct intel *intel);

#endif
