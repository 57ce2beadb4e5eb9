/* What the harness shares with its caller. harness.S includes this too. */
#pragma once

#define HARNESS_COUNTERS 16

#define HARNESS_IN 0
#define HARNESS_OUT 128
#define HARNESS_ENTRY 256
#define HARNESS_REPEATS 264
#define HARNESS_STACK 272
#define HARNESS_STACK_AFTER 280
#define HARNESS_CALLERS_STACK 288
#define HARNESS_TSC 296
#define HARNESS_COUNTS 312
#define HARNESS_COUNTER_COUNT (HARNESS_COUNTS + 16 * HARNESS_COUNTERS)
#define HARNESS_INDEXES (HARNESS_COUNTER_COUNT + 4)

#ifndef __ASSEMBLER__
#include "lib/bits.h"

struct harness_registers {
	uint64_t r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rcx, rflags, rdx, rax;
};

struct harness {
	struct harness_registers in, out; /* as the code finds them, and as it left them */
	uint64_t entry;
	uint64_t repeats; /* counts down to 0 */
	uint64_t stack, stack_after, callers_stack;
	uint64_t tsc[2]; /* before and after the last repeat */
	uint64_t counts[2][HARNESS_COUNTERS];
	uint32_t counter_count;
	uint32_t indexes[HARNESS_COUNTERS]; /* for RDPMC */
};

_Static_assert(offsetof(struct harness, out) == HARNESS_OUT &&
                       offsetof(struct harness, entry) == HARNESS_ENTRY &&
                       offsetof(struct harness, tsc) == HARNESS_TSC &&
                       offsetof(struct harness, indexes) == HARNESS_INDEXES,
               "harness.S has these offsets");

extern struct harness harness;

/*
 * Runs in either ring, and keeps no register but RSP. It points RSP at data, so every interrupt
 * must have a stack of its own meanwhile.
 */
void code_harness(uint64_t unused);

/* Where the user's code jumps when it is done. */
extern const char code_harness_return[];
#endif
