/*
 * Code whose every branch is known, for the checks of branch records. Assembly includes this
 * too.
 */
#pragma once

#define CHAIN_ROUNDS 10 /* of 7 taken branches: more than the deepest stack holds */
#define NEST_LEVELS 72
#define GAP_ADDITIONS 14
#define FAR_ROUNDS 3

/* enum branch_type, for the assembler. */
#define KNOWN_CONDITIONAL 1
#define KNOWN_JUMP 2
#define KNOWN_INDIRECT_JUMP 3
#define KNOWN_CALL 4
#define KNOWN_INDIRECT_CALL 5
#define KNOWN_RETURN 6
#define KNOWN_FAR 7

#ifndef __ASSEMBLER__
#include "pmu/branch/pure/entry.h"

_Static_assert(KNOWN_CONDITIONAL == BRANCH_CONDITIONAL && KNOWN_JUMP == BRANCH_JUMP &&
                       KNOWN_INDIRECT_JUMP == BRANCH_INDIRECT_JUMP && KNOWN_CALL == BRANCH_CALL &&
                       KNOWN_INDIRECT_CALL == BRANCH_INDIRECT_CALL &&
                       KNOWN_RETURN == BRANCH_RETURN && KNOWN_FAR == BRANCH_FAR,
               "the assembler's numbers are those of enum branch_type");

struct known_branch {
	uint64_t from, to, type;
};

/* The branches in the order that they are taken. Its code lies from `start` up to `end`. */
struct known_path {
	uint64_t start, end, count;
	struct known_branch at[];
};

/*
 * Takes branches of every near type, and passes some that are not taken. It runs in either ring.
 * The path's first branch is the one that begins the next turn.
 */
void lbr_chain(uint64_t turns);
extern const struct known_path lbr_chain_path;
extern const char lbr_chain_return[];

/*
 * Two nests of calls. Entered at the target of call n of its path, a nest makes the calls after
 * that one and then calls `bottom`. On the way it makes calls that leave no frame. The calls of
 * the first are direct, and those of the second indirect.
 */
typedef void nest_level(void *argument, void (*bottom)(void *argument));
extern const struct known_path lbr_nest_a_path, lbr_nest_b_path;

/*
 * Three jumps, with a loop before the second. Each turn is GAP_ADDITIONS that wait for each other,
 * and two more instructions.
 */
void lbr_gap(uint64_t turns);
extern const struct known_path lbr_gap_path;

/* For each of the 64 bits, one conditional branch that is taken if the bit is set. */
void lbr_toss(uint64_t coins);
extern const char lbr_toss_branch[];

/* The same with an indirect jump, which has one target for a set bit and another for a clear one.
 */
void lbr_switch(uint64_t coins);
extern const char lbr_switch_branch[];

/* A jump and an IRET, FAR_ROUNDS times, and then a far return. */
void lbr_far(void);
extern const struct known_path lbr_far_path;

/* Saves the registers that a call preserves, and goes on from where the other stack did so. */
void lbr_swap_stacks(uint64_t **save, uint64_t *load);
#define SWAPPED_REGISTERS 6
#endif
