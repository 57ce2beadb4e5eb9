/* Loops that each put one instruction on show. They also run in the lower half. */
#pragma once

#define HOPS 1024
#define HOP_BYTES 64

#ifndef __ASSEMBLER__
#include "lib/bits.h"

/* Runs so many turns, of at least 3 instructions. Returns the argument for the next call. */
typedef void *show_code(uint64_t turns, void *address);

#define DECLARE_CODE(name) \
	show_code name;    \
	extern const char name##_subject[]

DECLARE_CODE(show_add);
DECLARE_CODE(show_add_after_miss);

/* All of these access the address. */
DECLARE_CODE(show_load_1);
DECLARE_CODE(show_load_2);
DECLARE_CODE(show_load_4);
DECLARE_CODE(show_load_8);
DECLARE_CODE(show_load_and_branch); /* a conditional branch comes straight after the load */
DECLARE_CODE(show_store_1);
DECLARE_CODE(show_store_2);
DECLARE_CODE(show_store_4);
DECLARE_CODE(show_store_8);
DECLARE_CODE(show_store_streaming);
DECLARE_CODE(show_add_to_memory);
DECLARE_CODE(show_locked_add);
DECLARE_CODE(show_load_flushed);
DECLARE_CODE(show_store_flushed);
DECLARE_CODE(show_prefetch_flushed);
DECLARE_CODE(show_load_unmapped); /* after INVLPG */
DECLARE_CODE(show_store_unmapped);
DECLARE_CODE(show_chase);       /* through a chain of pointers, fenced */
DECLARE_CODE(show_store_along); /* to each line of such a chain, before its link is read */

/* Each but the return goes to show_NAME_target, or would if it were taken. */
DECLARE_CODE(show_taken);
DECLARE_CODE(show_not_taken);
DECLARE_CODE(show_random_branch);
DECLARE_CODE(show_jump);
DECLARE_CODE(show_indirect_jump);
DECLARE_CODE(show_call);
DECLARE_CODE(show_compare_and_branch); /* the subject is the comparison */
extern const char show_taken_target[], show_random_branch_target[], show_jump_target[],
        show_indirect_jump_target[], show_compare_and_branch_target[];
extern const char show_call_target[]; /* a return, to show_return_target */
extern const char show_return_target[];

/* Each turn is 16 dependent multiplications of at least 3 cycles, and 2 more instructions. */
void show_multiply(uint64_t turns);

/* HOPS jumps, each to the next line, so that each takes a fetch of its own. */
void show_hops(void);
#endif
