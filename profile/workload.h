/* The workloads that `workload=` names, in short steps. */
#pragma once

#include "kernel/known_code.h"
#include "lib/code_module.h"

struct workload {
	enum workload_choice choice;
	char *buffer;
	size_t size;
	void *chase_at;
	size_t stream_at;

	const struct code_benchmark *benchmark; /* the user's, in place of `choice`; or NULL */
	enum code_body body;
	uint64_t repeats;    /* of that body in a step */
	uint64_t step_ticks; /* about how long such a step takes */
	uint64_t calls;      /* or copies of a snippet, so far */
	uint64_t mixed_step;
};

/* Borrows and touches what memory the workload needs. */
void workload_open(struct workload *workload, enum workload_choice choice);

/* The same for a benchmark of the user's, inside code_protect(). */
void workload_open_benchmark(struct workload *workload, const struct code_benchmark *benchmark);

/* About 20,000 instructions. A call is never split, so it returns how many steps this one was. */
uint64_t workload_step(struct workload *workload);
