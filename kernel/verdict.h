/* The running test's outcome so far: the runner's side of kernel/test.h. */
#pragma once

#include "lib/record.h"

struct verdict {
	unsigned failures;
	unsigned skips, completions; /* one or the other for each CPU that did not fail */
	bool judged;                 /* on the CPU that is running the test */
	bool incomplete;             /* a distribution was empty, so no CPU can make it a pass */
	uint64_t planted_nmis;
	char reason[400]; /* the first failure's, else the first skip's */
};

extern struct verdict verdict;

void verdict_skip(const char *reason);
