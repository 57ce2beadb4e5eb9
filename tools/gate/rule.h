/* The rules of --fail-on, as users write them. */
#pragma once

#include "tools/log/run.h"

#define RULE_CODE_KEY "per_call" /* a change of it is about the `code` table */

enum rule_kind {
	RULE_VERDICT,
	RULE_CHANGE, /* p99>+10% */
	RULE_LIMIT,  /* p99>5us */
};

struct rule {
	char *text, *glob;
	enum rule_kind kind;
	char *key;              /* the field of a `measure` record */
	enum quantile quantile; /* the same, for a change */
	double direction;       /* 1 for above, -1 for below */
	double limit;           /* a change is a fraction, in that direction */
	bool in_ns;             /* else a limit is in the measurement's own unit */
};

/* A GArray of struct rule, from comma-separated lists. Dies on a bad one. `lists` may be NULL. */
GArray *rules_parse(char **lists);

bool rule_covers(const struct rule *rule, const char *name);

/* What came of one rule in one run. */
struct ruling {
	enum {
		RULING_HELD,
		RULING_FIRED,
		RULING_VOID, /* it found nothing to judge */
	} result;
	char *sentence; /* the caller frees it */
};

struct ruling rule_apply_limit(const struct rule *rule, const struct run *run);
