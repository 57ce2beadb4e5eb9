/* NUMA nodes, as the SRAT gives them. Without one, node 0 has every CPU and all memory. */
#pragma once

#include "lib/srat.h"

/* SRAT_NO_NODE for a CPU that the table leaves out. */
uint64_t numa_node_of(unsigned cpu);

/* The lowest node from this one up that has memory, or SRAT_NO_NODE. */
uint64_t numa_next_node(uint64_t from);

#define for_each_memory_node(node)                                       \
	for (uint64_t(node) = numa_next_node(0); (node) != SRAT_NO_NODE; \
	     (node) = numa_next_node((node) + 1))

/* Like memory_borrow_in(): untouched, and NULL if the node has no such piece free. */
void *numa_borrow(uint64_t node, size_t size);

/* From the CPU's own node, or failing that from any. */
void *numa_borrow_near(unsigned cpu, size_t size);
