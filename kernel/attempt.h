/*
 * A check that fails while the machine is disturbed proves nothing, so it is tried again. The
 * disturbances are NMIs that nothing explains, and a stall of a guest.
 */
#pragma once

#include "kernel/verdict.h"
#include "lib/catalog.h"

/* One test on one CPU. It starts zeroed. */
struct attempt {
	unsigned made;
	uint64_t began, unknown_nmis;
	struct verdict before;
};

void attempt_begin(struct attempt *attempt);

/*
 * After the clean-up. True if the check must run again, and its failures are then forgotten. If
 * NMIs from outside never leave it in peace, they become a skip.
 */
bool attempt_again(struct attempt *attempt, const struct test *test);
