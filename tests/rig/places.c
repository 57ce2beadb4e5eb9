#include "tests/rig/places.h"

#include "arch/x86/firmware/numa.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/known_code.h"
#include "kernel/test.h"

#define RESET_VECTOR 0xfffffff0

char *near_memory(size_t size)
{
	char *memory = numa_borrow_near(this_cpu_number(), size);

	if (!memory)
		test_skip("needs %lu KiB of free memory in one piece", size / KIB);
	return memory;
}

/* A NUMA node's memory can be interleaved over several fabric nodes. */
bool near_memory_is_local(void)
{
	if (numa_next_node(numa_node_of(this_cpu_number())) != numa_node_of(this_cpu_number()))
		return false;
	for_each_cpu(cpu, &online_cpus)
		if (numa_node_of(cpu) == numa_node_of(this_cpu_number()) &&
		    cpu_by_number(cpu)->topology.node != this_cpu()->topology.node)
			return false;
	return true;
}

size_t l3_sized(void)
{
	return align_down(min_u64(this_cpu()->topology.l3_bytes / 2, 4 * MIB), PAGE_SIZE);
}

void *warm_chain(size_t size)
{
	void *chain = near_memory(size);

	workload_link_chain(chain, size);
	workload_fenced_chase(2 * size / CACHE_LINE, chain);
	return chain;
}

struct links {
	void *first;
	unsigned count;
};

static void write_links(void *argument)
{
	const struct links *links = argument;
	void *link = links->first;

	for (unsigned i = 0; i < links->count; i++) {
		void *next = *(void **)link;

		ONCE(*(void **)link) = next;
		link = next;
	}
}

void let_write_links(unsigned cpu, void *link, unsigned links)
{
	cpu_call_or_fault(cpu, write_links, &(struct links){link, links});
}

unsigned cpu_at_distance(enum distance distance)
{
	for_each_cpu(cpu, test_usable_cpus()) {
		const struct topology *place = &cpu_by_number(cpu)->topology;
		const bool same_numa_node = numa_node_of(cpu) == numa_node_of(this_cpu_number());
		const bool same_node = same_numa_node && place->node == this_cpu()->topology.node;

		if (topology_distance(place, &this_cpu()->topology) == distance &&
		    (distance == DISTANCE_SOCKET ? !same_numa_node : same_node))
			return cpu;
	}
	return MAX_CPUS;
}

void *far_page(void)
{
	const unsigned cpu = cpu_at_distance(DISTANCE_SOCKET);

	return cpu < MAX_CPUS ? numa_borrow(numa_node_of(cpu), PAGE_SIZE) : NULL;
}

void *uncached_word(void)
{
	return (void *)map_device(RESET_VECTOR, sizeof(uint32_t));
}
