/* What differs between two sets of boots. */
#pragma once

#include "tools/diff/shift.h"
#include "tools/log/run.h"

enum age {
	OLD,
	NEW,
	AGES
};

/* A fact of the machine. NULL where a side lacks it. */
struct change {
	const char *name, *values[AGES];
};

/* In how many boots of one side a test had each verdict. */
struct tally {
	unsigned verdicts[VERDICT_NONE];
};

struct verdict_change {
	const char *name;
	struct tally tallies[AGES];
};

/* A distribution in one boot. Its statistics take 2 KB, so they are read only when needed. */
struct sighting {
	const struct measurement *measurement;
	double scale;
};

struct distribution {
	const struct measurement *example; /* for its name and case */
	const char *unit;
	GArray *observations[AGES]; /* struct sighting; empty where a side has no samples */
	uint64_t lost[AGES];
	struct shift shifts[QUANTILE_KINDS]; /* if it is on both sides */
};

struct comparison {
	GPtrArray *runs[AGES]; /* struct run; the caller fills these, with at least one each */
	GArray *machine;       /* struct change */
	GArray *verdicts;      /* struct verdict_change */
	GPtrArray *warnings;
	GPtrArray *distributions;
	GPtrArray *code; /* struct code_figure */
	GStringChunk *strings;
};

void comparison_make(struct comparison *comparison);
void comparison_free(struct comparison *comparison); /* but not the runs */

static inline unsigned tally_boots(const struct tally *tally)
{
	return tally->verdicts[VERDICT_PASS] + tally->verdicts[VERDICT_FAIL] +
	       tally->verdicts[VERDICT_SKIP];
}

/* "fail" if the test did in any boot, else "pass" if it did in any. NULL if it never ran. */
const char *tally_verdict(const struct tally *tally);

/* Such as "pass", "absent" or "fail in 1 of 3". The caller frees it. */
char *verdict_change_text(const struct verdict_change *change, enum age age);

static inline bool distribution_is_shared(const struct distribution *distribution)
{
	return distribution->observations[OLD]->len && distribution->observations[NEW]->len;
}

static inline const struct run *comparison_last_run(const struct comparison *comparison,
                                                    enum age age)
{
	return comparison->runs[age]->pdata[comparison->runs[age]->len - 1];
}
