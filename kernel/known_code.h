/*
 * Loops whose every instruction is known. Counts are at least 1. They use no absolute address, so
 * those that touch no data also run in ring 3.
 */
#pragma once

#define CACHE_LINE 64
#define RETURN_OPCODE 0xc3
#define SLED_INSTRUCTIONS 4094
#define SLED_INSTRUCTION_SIZE 3

#ifndef __ASSEMBLER__
#include "lib/bits.h"

/* Each turn is 2 instructions, the second a conditional branch to the first. */
void workload_spin(uint64_t turns);
extern const char workload_spin_loop[], workload_spin_branch[];

/* Each turn is 3 instructions, the first an 8-byte load from the address, or a store to it. */
void workload_load(uint64_t turns, const void *address);
void workload_store(uint64_t turns, void *address);
extern const char workload_load_access[], workload_store_access[];

/* Links the buffer's cache lines into one cycle, in an order that no prefetcher can guess. */
void workload_link_chain(void *buffer, size_t size);

/* Follows a chain of pointers, and returns where it got to. Each step is 3 instructions. */
void *workload_chase(uint64_t steps, void *start);

/* The same with a fence, so that no load is dispatched before the last is done: 4 instructions. */
void *workload_fenced_chase(uint64_t steps, void *start);
extern const char workload_fenced_chase_access[];

/* Loads 8 bytes from each of so many consecutive cache lines. Each is 4 instructions. */
void workload_stream(uint64_t lines, const void *start);

/* Each turn flushes the line and loads from it, fenced: 6 instructions. */
void workload_miss(uint64_t turns, const void *address);
extern const char workload_miss_access[];

/* Each turn is a straight run of dependent additions, all of one size, and 2 more instructions. */
void workload_sled(uint64_t turns);

/*
 * Each turn takes a direct and an indirect call, two returns, a jump and a conditional branch, in 7
 * instructions. It and its callees are the last of this code.
 */
void workload_branches(uint64_t turns);

/* The bounds of all of these. */
extern const char workload_text_start[], workload_text_end[];
#endif
