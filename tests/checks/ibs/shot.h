/*
 * One sample at a time, with the interrupt masked and no driver. So what these checks see depends
 * neither on how long an interrupt takes nor on what a handler leaves out.
 */
#pragma once

#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

/* Both engines' samples begin with the control word and the instruction's address. */
#define SAMPLE_CONTROL 0
#define SAMPLE_ADDRESS 1

struct raw_sample {
	uint64_t regs[IBS_OP_REGISTERS]; /* by enum ibs_op_register or enum ibs_fetch_register */
};

struct raw_engine {
	const char *name; /* "IbsOp": with "Ctl", "En" or "Val" after it, the manual's names */
	const char *(*needs)(void);
	uint32_t control_msr, control2_msr;
	uint64_t enable, valid, max_count;
};

extern const struct raw_engine raw_op, raw_fetch;

struct arming {
	const struct raw_engine *engine;
	uint64_t period, start;     /* MaxCnt and the count to start from, in events */
	uint64_t control, control2; /* further bits */
	bool leave_off;             /* write all that, but with En clear */
};

/* Masks this CPU's IBS interrupt, until the test ends. */
void mask_ibs_interrupt(void);

uint64_t control_word(const struct arming *arming);
void arm(const struct arming *arming);

/* The MSR behind regs[index], or 0 if the CPU has none. */
uint32_t sample_msr(const struct raw_engine *engine, unsigned index);

/* Reads the engine's registers as they are. True if Val is set. */
bool read_sample(const struct raw_engine *engine, struct raw_sample *sample);

/* The same, and turns the engine off. */
bool disarm(const struct raw_engine *engine, struct raw_sample *sample);

/* Counting ops where the CPU can: an instruction's share of the samples is then known. */
uint64_t count_ops_if_possible(void);

static inline bool ibs_has(uint64_t features)
{
	return (ibs_caps.features & features) == features;
}

/* For `.needs`: at least one engine, and both. */
const char *has_ibs(void);
const char *has_both_engines(void);

/* Calls the function for each engine that this CPU has. */
void on_each_engine(void (*function)(const struct raw_engine *engine));
