/* The running test's outcome so far: the runner's side of kernel/test.h. */
#pragma once

#include "lib/record.h"

#define VERDICT_TEXT_SIZE 400

struct verdict {
	unsigned failures;
	unsigned skips, completions; /* one or the other for each CPU that did not fail */
	bool judged;                 /* on the CPU that is running the test */
	bool incomplete;             /* a distribution was empty, so no CPU can make it a pass */
	bool claims_any_nmi;         /* so one from outside does not show as unknown */
	uint64_t planted_nmis;
	char reason[VERDICT_TEXT_SIZE]; /* the first failure's, else the first skip's */
};

extern struct verdict verdict;

/* The text is kept until the test ends, since a disturbed attempt's failures are taken back. */
void verdict_fail(const char *text);
/* The text of a failure, counted from 0. Only the first few are kept. */
const char *verdict_failure(unsigned index);
/* Sends a note for each failure but the first, which is the result's reason. */
void verdict_report_failures(void);

void verdict_skip(const char *reason);
