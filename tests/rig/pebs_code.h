/* Code whose registers and instructions are known, for PEBS to record. */
#pragma once

#define PEBS_LOOP_INSTRUCTIONS 4
#define PEBS_LOOP_PATTERN 0x0102030405060708
#define PEBS_LOOP_RBP_FROM_RSP 24
#define PEBS_SLED_INSTRUCTIONS 4000
#define PEBS_SLED_INSTRUCTION_SIZE 3

#ifndef __ASSEMBLER__
#include <stdint.h>

/*
 * Each turn ends in a branch that fuses with nothing. RAX counts the turns up and RDI down. RCX,
 * RDX, RBX, RSI and R8 to R15 hold the pattern times 1, 2 and so on. It runs in ring 3 too.
 */
void pebs_loop(uint64_t turns);
extern const char pebs_loop_top[], pebs_loop_branch[];

/* Writes the MSR, and then makes a straight run of dependent additions. */
void pebs_sled(uint32_t msr, uint64_t value);
extern const char pebs_sled_start[];
#endif
