/* What is kept of one run among many: little, so that a thousand logs fit in memory. */
#pragma once

#include "tools/report/report.h"

/* The strings in these two are interned, so equal ones have equal addresses. */
struct trait {
	const char *name, *value; /* a fact of the machine, or a test and its verdict */
};

struct timing {
	const char *name, *title, *unit;
	double median, tail; /* the tail is the median of the batches' p99 */
	double p99, grain;   /* a difference within the grain, the timer's cost, means nothing */
};

/* How a run stands out, in rising order of interest. */
enum oddity {
	ODDITY_NONE,
	ODDITY_FACTS, /* it behaves like its group, but is set up differently */
	ODDITY_TAIL,  /* a longer tail, or a lower median */
	ODDITY_FAILS_WITH_GROUP,
	ODDITY_DAMAGED,
	ODDITY_SLOW,
	ODDITY_VERDICT,
};

struct member {
	char *name;
	unsigned place; /* in the input */
	enum status status;
	const char *kind;         /* the same for like machines; NULL if the log does not say */
	const char *caveat;       /* of its platform */
	GArray *facts, *verdicts; /* struct trait */
	GArray *timings;          /* struct timing */
	GPtrArray *troubles;      /* sentences on why its status is not 0 */

	/* Set by fleet_compare(). */
	unsigned group; /* from 1; 0 if it has no kind */
	enum oddity oddity;
	double worst_ratio;          /* of a timing to the group's */
	const char *worst_timing;    /* its name, or NULL */
	GPtrArray *differences;      /* sentences on its verdicts and timings, the chief first */
	GPtrArray *fact_differences; /* sentences */
};

struct member *member_of(const struct report *report, unsigned place);
void member_free(void *data);

struct group {
	const char *kind;
	GPtrArray *members;
};

/* Returns each struct group, and sorts the members so that those that stand out come first. */
GPtrArray *fleet_compare(GPtrArray *members);
