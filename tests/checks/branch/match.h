/* Comparing a recorded stack with the branches that known code takes. */
#pragma once

#include "tests/checks/branch/code.h"
#include "tests/rig/branch_test.h"

/* An interrupt or an SMI can add branches of its own, so a comparison gets this many tries. */
#define LBR_TRIES 3

struct path_match {
	const struct known_path *path;
	unsigned types; /* those that should have been recorded; 0 for all */
	bool in_ring_3;
	bool anywhere;  /* the newest may be any branch of the path, and not only its last */
	unsigned least; /* how many there must be */
};

/* Whether both ends of the branch lie in the path's code. */
bool on_path(const struct path_match *match, const struct branch_entry *entry);

/*
 * The entries on the path must be an unbroken run of it, with exact addresses and types. Others may
 * come only before and after them.
 */
bool path_matches(const struct path_match *match, const struct branch_stack *stack,
                  struct error *error);

/* Records one turn of lbr_chain() in ring 0, on top of what is there. */
void record_chain(void);

/*
 * How many branches of one turn a stack must hold, given that a few of the caller's are there
 * too.
 */
unsigned chain_least(const struct branch_stack *stack, unsigned types);

/* For expect_in_some_try(): the chain fills the stack, which is left in the context. */
bool try_chain(void *stack, struct error *error);

/* Likewise for lbr_far(), as far as the present filter lets it through. It takes no context. */
bool try_far(void *context, struct error *error);

/* For `.needs`. */
const char *has_branch_freeze(void);

/* Fails the test, and gives false, unless one of the tries succeeds. */
bool expect_in_some_try(const char *what, bool (*try)(void *context, struct error *error),
                        void *context);
