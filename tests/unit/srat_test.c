#include "lib/srat.h"

#include "tests/unit/firmware_bytes.h"

#define REVISION 8
#define FIRST_ENTRY 48

static struct table table;

static void begin(unsigned revision)
{
	memset(&table, 0, sizeof(table));
	put(&table, REVISION, 1, revision);
	table.size = FIRST_ENTRY;
}

static size_t add_entry(unsigned type, unsigned length)
{
	const size_t at = table.size;

	put(&table, at, 2, length << 8 | type);
	table.size = at + length;
	return at;
}

static void add_local_apic(uint8_t id, uint32_t node, uint32_t flags)
{
	const size_t at = add_entry(0, 16);

	put(&table, at + 2, 1, node);
	put(&table, at + 3, 1, id);
	put(&table, at + 4, 4, flags);
	put(&table, at + 9, 3, node >> 8);
}

static void add_x2apic(uint32_t id, uint32_t node, uint32_t flags)
{
	const size_t at = add_entry(2, 24);

	put(&table, at + 4, 4, node);
	put(&table, at + 8, 4, id);
	put(&table, at + 12, 4, flags);
}

static void add_memory(uint32_t node, uint64_t start, uint64_t length, uint32_t flags)
{
	const size_t at = add_entry(1, 40);

	put(&table, at + 2, 4, node);
	put(&table, at + 8, 8, start);
	put(&table, at + 16, 8, length);
	put(&table, at + 28, 4, flags);
}

static void add_two_sockets(void)
{
	begin(3);
	add_local_apic(0, 7, 0);
	add_local_apic(0, 0, 1);
	add_x2apic(0x100, 0x12345, 1);
	add_entry(5, 32); /* an accelerator */
	add_memory(0x12345, 6 * GIB, 2 * GIB, 1);
	add_memory(0, 0, 640 * KIB, 1);
	add_memory(1, 0, 0, 1);
	add_memory(2, 8 * GIB, GIB, 0);
	add_memory(0, MIB, 2 * GIB, 1);
}

Test(srat, places_cpus_and_passes_over_what_is_disabled_or_empty)
{
	add_two_sockets();
	expect_eq(srat_node_of_cpu(view(&table), 0), 0);
	expect_eq(srat_node_of_cpu(view(&table), 0x100), 0x12345);
	expect_eq(srat_node_of_cpu(view(&table), 1), SRAT_NO_NODE);
	expect_eq(srat_next_node(view(&table), 0), 0);
	expect_eq(srat_next_node(view(&table), 1), 0x12345);
	expect_eq(srat_next_node(view(&table), 0x12346), SRAT_NO_NODE);
	expect_eq(srat_next_node((struct bytes){0}, 0), SRAT_NO_NODE);
}

Test(srat, revision_1_has_8_bit_nodes)
{
	begin(1);
	add_local_apic(3, 0xabcdef01, 1);
	add_memory(0x12345601, 0, GIB, 1);
	expect_eq(srat_node_of_cpu(view(&table), 3), 1);
	expect_eq(srat_next_node(view(&table), 0), 1);
}

Test(srat, a_range_stops_at_the_top_of_the_address_space)
{
	struct srat_memory memory;
	size_t cursor = 0;

	begin(3);
	add_memory(0, UINT64_MAX - GIB, 2 * GIB, 1);
	cr_assert(srat_next_memory(view(&table), &cursor, &memory));
	expect_eq(memory.range.end, UINT64_MAX);
}

Test(srat, random_tables_give_back_what_was_put_in)
{
	uint64_t seed = 6;

	for (int round = 0; round < 200; round++) {
		struct srat_memory ranges[64], memory;
		uint64_t nodes[64];
		size_t count = 0, cursor = 0;

		begin(2 + round % 2);
		for (uint8_t id = 0; id < 64; id++) {
			const uint32_t node = random_next(&seed) >> (32 + random_below(&seed, 32));
			const uint32_t flags = random_below(&seed, 8);
			const uint64_t start = random_next(&seed) >> 1,
			               length = random_below(&seed, 4) * GIB;

			nodes[id] = flags & 1 ? node : SRAT_NO_NODE;
			if (random_below(&seed, 2))
				add_local_apic(id, node, flags);
			else
				add_x2apic(id, node, flags);
			add_memory(node, start, length, flags >> 1);
			if ((flags & 2) && length)
				ranges[count++] =
				        (struct srat_memory){node, {start, start + length}};
		}
		for (uint32_t id = 0; id < 64; id++)
			assert_eq(srat_node_of_cpu(view(&table), id), nodes[id]);
		for (size_t i = 0; i < count; i++) {
			cr_assert(srat_next_memory(view(&table), &cursor, &memory));
			assert_bytes(&memory, &ranges[i], sizeof(memory));
			assert_eq(srat_next_node(view(&table), memory.node), memory.node);
		}
		cr_assert_not(srat_next_memory(view(&table), &cursor, &memory));
	}
}

static void srat_is_sane(struct bytes damaged)
{
	const uint64_t node = srat_node_of_cpu(damaged, 0x100);
	struct srat_memory memory;
	size_t entries = 0;

	cr_assert(node <= UINT32_MAX || node == SRAT_NO_NODE);
	for (size_t cursor = 0; srat_next_memory(damaged, &cursor, &memory); entries++) {
		assert_that(memory.range.start, <, memory.range.end);
		assert_that(srat_next_node(damaged, 0), <=, memory.node);
	}
	assert_that(entries, <=, damaged.size / 32);
}

Test(srat, survives_damage)
{
	add_two_sockets();
	for_damaged_copies(&table, srat_is_sane);
}
