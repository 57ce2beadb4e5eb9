/* Which branches to record, and the register values that ask the hardware for them. */
#pragma once

#include "lib/error.h"
#include "pmu/branch/pure/entry.h"

#define BRANCH_ANY_TYPE MASK(BRANCH_FAR, BRANCH_CONDITIONAL)
#define BRANCH_ANY_CALL (BIT(BRANCH_CALL) | BIT(BRANCH_INDIRECT_CALL))

struct branch_filter {
	unsigned types;      /* a bit for each enum branch_type; call-stack mode ignores it */
	bool kernel, user;   /* the ring in which a branch ends */
	bool call_stack;     /* a call pushes a record and a return pops it */
	bool addresses_only; /* neither flags nor cycles are wanted */
};

struct branch_program {
	struct branch_filter filter;
	uint64_t control; /* LBR_SELECT, or the whole of architectural LBR_CTL */
	bool freeze;      /* ask for the freeze on a counter's interrupt */
	bool sift_types;  /* the hardware lets other types through, for software to drop */
	bool sift_rings;  /* and likewise other rings */
	bool skips_info;  /* a sample leaves the INFO registers unread */
};

/*
 * `words` has a bit for each enum branch_word. If they name no type, that means any; if they name
 * no ring, `kernel` and `user` stand.
 */
bool branch_filter_from_words(unsigned words, bool kernel, bool user, struct branch_filter *filter,
                              struct error *error);

bool branch_filter_encode(const struct branch_caps *caps, const struct branch_filter *filter,
                          struct branch_program *program, struct error *error);
