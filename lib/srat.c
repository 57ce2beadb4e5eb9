#include "lib/srat.h"

#include "lib/acpi.h"

#define FIRST_ENTRY (ACPI_HEADER_SIZE + 12)
#define ENABLED BIT(0)

enum {
	LOCAL_APIC = 0,
	MEMORY = 1,
	X2APIC = 2
};

/* In revision 1 a domain has 8 bits, and the bytes that later widened it can hold junk. */
static uint64_t narrow(struct bytes table, uint64_t domain)
{
	return bytes_read(table, 8, 1) >= 2 ? domain : bits(domain, 7, 0);
}

uint64_t srat_node_of_cpu(struct bytes table, uint32_t apic_id)
{
	size_t offset = FIRST_ENTRY;

	for_each_acpi_entry(entry, table, &offset) {
		if (entry.data[0] == LOCAL_APIC && bytes_read(entry, 3, 1) == apic_id &&
		    (bytes_read(entry, 4, 4) & ENABLED))
			return narrow(table,
			              bytes_read(entry, 9, 3) << 8 | bytes_read(entry, 2, 1));
		if (entry.data[0] == X2APIC && bytes_read(entry, 8, 4) == apic_id &&
		    (bytes_read(entry, 12, 4) & ENABLED))
			return bytes_read(entry, 4, 4);
	}
	return SRAT_NO_NODE;
}

bool srat_next_memory(struct bytes table, size_t *cursor, struct srat_memory *memory)
{
	*cursor = *cursor ?: FIRST_ENTRY;
	for_each_acpi_entry(entry, table, cursor) {
		if (entry.data[0] != MEMORY || !(bytes_read(entry, 28, 4) & ENABLED))
			continue;
		const uint64_t start = bytes_read(entry, 8, 8);
		const uint64_t length = min_u64(bytes_read(entry, 16, 8), UINT64_MAX - start);

		*memory = (struct srat_memory){.node = narrow(table, bytes_read(entry, 2, 4)),
		                               .range = {start, start + length}};
		if (length)
			return true;
	}
	return false;
}

uint64_t srat_next_node(struct bytes table, uint64_t from)
{
	uint64_t next = SRAT_NO_NODE;
	struct srat_memory memory;

	for (size_t cursor = 0; srat_next_memory(table, &cursor, &memory);)
		if (memory.node >= from)
			next = min_u64(next, memory.node);
	return next;
}
