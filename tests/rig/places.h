/* Memory and CPUs at known distances, for checks of where a sample says that its data was. */
#pragma once

#include "lib/topology.h"

/* Borrows memory of this CPU's NUMA node, or skips the test. */
char *near_memory(size_t size);

/* Whether all of that memory is behind this CPU's own fabric node. */
bool near_memory_is_local(void);

/* Half the L3, but at most 4 MiB. 0 without an L3. */
size_t l3_sized(void);

/* A chain of pointers through that much near memory, which this CPU has followed twice. */
void *warm_chain(size_t size);

/* Has that CPU write to the chain's next links, and so take their lines. */
void let_write_links(unsigned cpu, void *link, unsigned links);

/* The first usable CPU at that distance, or MAX_CPUS. Within a socket, it is of the same node. */
unsigned cpu_at_distance(enum distance distance);

/* Borrows a page of another socket's memory. NULL if there is none. */
void *far_page(void);

/* An uncached word of the firmware's ROM, which any machine can read. NULL if memory is short. */
void *uncached_word(void);
