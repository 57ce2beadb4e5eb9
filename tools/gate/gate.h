/* What the user demands of a run, and the exit status that comes of it. */
#pragma once

#include "tools/gate/rule.h"
#include "tools/status.h"

/* All zeros demands nothing. */
struct gate {
	GArray *rules;                     /* struct rule */
	char *required, *expected_to_fail; /* lists of globs, as for tests= */
};

/* Each is what a repeated flag gave, or NULL. Dies on a bad rule. */
struct gate gate_parse(char **fail_on, char **require, char **expect_fail);

/* How a test counts. The remark is "" unless that differs from its own verdict. */
struct standing {
	enum verdict verdict;
	const char *remark;
};

struct standing gate_standing(const struct gate *gate, const struct outcome *test);

struct judgement {
	const struct gate *gate;
	enum status status;
	size_t standings[VERDICT_NONE + 1]; /* how many tests count as each */
	GPtrArray *problems;                /* sentences, as from run_problems() */
	GArray *rulings;                    /* struct ruling */
};

struct judgement gate_judge(const struct gate *gate, const struct run *run);
void judgement_clear(struct judgement *judgement);

/* "pass", "fail", "error" or "incomplete". */
const char *status_name(enum status status);
