#include "arch/x86/firmware/numa.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/memory.h"

/* Empty also if the table lists no memory. */
static struct bytes srat(void)
{
	const struct bytes table = acpi_table("SRAT");

	return srat_next_node(table, 0) == SRAT_NO_NODE ? (struct bytes){0} : table;
}

uint64_t numa_node_of(unsigned cpu)
{
	const struct bytes table = srat();

	return table.size ? srat_node_of_cpu(table, cpu_by_number(cpu)->apic_id) : 0;
}

uint64_t numa_next_node(uint64_t from)
{
	const struct bytes table = srat();

	return table.size || from ? srat_next_node(table, from) : 0;
}

void *numa_borrow(uint64_t node, size_t size)
{
	const struct bytes table = srat();
	struct srat_memory memory;
	void *found = NULL;

	if (!table.size)
		return memory_borrow_in(ANYWHERE, size, PAGE_SIZE);
	for (size_t cursor = 0; !found && srat_next_memory(table, &cursor, &memory);)
		if (memory.node == node)
			found = memory_borrow_in(memory.range, size, PAGE_SIZE);
	return found;
}

void *numa_borrow_near(unsigned cpu, size_t size)
{
	return numa_borrow(numa_node_of(cpu), size) ?: memory_borrow_in(ANYWHERE, size, PAGE_SIZE);
}
