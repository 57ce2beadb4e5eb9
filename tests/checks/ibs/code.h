/* Loops that each put one instruction on show. They also run in the lower half. */
#pragma once

#define HOPS 1024
#define HOP_BYTES 64

#ifndef __ASSEMBLER__
#include "lib/bits.h"

/* Runs so many turns, of at least 3 instructions. Returns the argument for the next call. */
typedef void *ibs_code(uint64_t turns, void *address);

#define DECLARE_CODE(name) \
	ibs_code name;     \
	extern const char name##_subject[]

DECLARE_CODE(ibs_add);
DECLARE_CODE(ibs_add_after_miss);

/* All of these access the address. */
DECLARE_CODE(ibs_load_1);
DECLARE_CODE(ibs_load_2);
DECLARE_CODE(ibs_load_4);
DECLARE_CODE(ibs_load_8);
DECLARE_CODE(ibs_store_1);
DECLARE_CODE(ibs_store_2);
DECLARE_CODE(ibs_store_4);
DECLARE_CODE(ibs_store_8);
DECLARE_CODE(ibs_store_streaming);
DECLARE_CODE(ibs_add_to_memory);
DECLARE_CODE(ibs_locked_add);
DECLARE_CODE(ibs_load_flushed);
DECLARE_CODE(ibs_store_flushed);
DECLARE_CODE(ibs_prefetch_flushed);
DECLARE_CODE(ibs_load_unmapped); /* after INVLPG */
DECLARE_CODE(ibs_store_unmapped);
DECLARE_CODE(ibs_chase); /* through a chain of pointers, fenced */

/* Each but the return goes to ibs_NAME_target, or would if it were taken. */
DECLARE_CODE(ibs_taken);
DECLARE_CODE(ibs_not_taken);
DECLARE_CODE(ibs_random_branch);
DECLARE_CODE(ibs_jump);
DECLARE_CODE(ibs_indirect_jump);
DECLARE_CODE(ibs_call);
DECLARE_CODE(ibs_compare_and_branch); /* the subject is the comparison */
extern const char ibs_taken_target[], ibs_random_branch_target[], ibs_jump_target[],
        ibs_indirect_jump_target[], ibs_compare_and_branch_target[];
extern const char ibs_call_target[]; /* a return, to ibs_return_target */
extern const char ibs_return_target[];

/* Each turn is 16 dependent multiplications of at least 3 cycles, and 2 more instructions. */
void ibs_multiply(uint64_t turns);

/* HOPS jumps, each to the next line, so that each takes a fetch of its own. */
void ibs_hops(void);
#endif
