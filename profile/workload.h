/* The workloads that `workload=` names, in short steps, and the pointer chains that they chase. */
#pragma once

#include "kernel/known_code.h"
#include "lib/options.h"

struct workload {
	enum workload_choice choice;
	char *buffer;
	size_t size;
	void *chase_at;
	size_t stream_at;
};

/* Borrows and touches what memory the workload needs. */
void workload_open(struct workload *workload, enum workload_choice choice);

/* About 20,000 instructions. */
void workload_step(struct workload *workload);

/* Links the buffer's cache lines into one cycle, in an order that no prefetcher can guess. */
void workload_link_chain(void *buffer, size_t size);
