/* What a run's soaks found, for people: the worst value, and the outliers by cause and period. */
#pragma once

#include <stdio.h>

#include "lib/cpuset.h"
#include "lib/outlier.h"
#include "tools/log/run.h"
#include "tools/report/emit.h"

/* Times here are in nanoseconds. */
struct soak_outlier {
	double at, length;
	unsigned cpu;
	enum cause cause;
};

/* Listed outliers of one cause that belong together. */
struct pattern {
	enum cause cause;
	size_t count;
	double length, worst; /* the median and the greatest */
	double period;        /* 0 if they have none */
	double mean_interval; /* on one CPU; 0 for a single outlier */
	struct cpuset cpus;
};

struct soak {
	const struct run *run;
	char *name;
	const struct entry *conditions; /* its row of `soaks` */
	GPtrArray *measurements;        /* struct measurement */
	GArray *outliers;               /* struct soak_outlier */
	GArray *patterns;               /* struct pattern, the worst first */
};

/* A struct soak for each that the run began. */
GPtrArray *soaks_of(const struct run *run);

/* The soak's rows of a table, as struct entry. */
GPtrArray *soak_rows(const struct soak *soak, const char *table);

/* Fills `patterns` from `outliers`. */
void soak_find_patterns(struct soak *soak);

/* The caller frees each of these. */
char *soak_time_text(double nanoseconds); /* "180 us", "4.0 s" */
GPtrArray *soak_sentences(const struct soak *soak);

void soaks_print_text(FILE *out, const struct run *run);
void soaks_print_html(FILE *out, const struct run *run);

/* The key `patterns`, if the run has a soak. */
void soaks_emit_patterns(struct emitter *json, const struct run *run);

/* As `cyclictest -h` prints it, with a column for each CPU. */
GString *soak_cyclictest(const struct soak *soak);
