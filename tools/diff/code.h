/* The `code` table of two sets of boots, row against row. */
#pragma once

#include "tools/diff/comparison.h"

struct code_side {
	unsigned rows;    /* 0 if this side lacks the figure */
	double per_call;  /* the mean over the boots */
	double low, high; /* the least p25 and the greatest p75 among them */
};

/* One event of one benchmark, on one PMU and CPU. */
struct code_figure {
	char *test, *name, *event, *pmu;
	uint64_t cpu;
	struct code_side sides[AGES];
};

/* Each struct code_figure of either side, in the order first seen. */
GPtrArray *code_figures_of(GPtrArray *const runs[AGES]);

bool code_figure_is_shared(const struct code_figure *figure);

/* Whether it is on both sides, and the middle halves of their runs do not overlap. */
bool code_figure_changed(const struct code_figure *figure);

/* As a fraction of the old figure; infinite if that was 0 and the new one is not. */
double code_figure_change(const struct code_figure *figure);
