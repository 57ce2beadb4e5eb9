/* Building firmware structures for a test, and damaging them. */
#pragma once

#include <stdlib.h>

#include "lib/bytes.h"
#include "lib/random.h"
#include "tests/unit/expect.h"

struct table {
	size_t size;
	uint8_t data[128 * KIB];
};

static inline void put(struct table *table, size_t offset, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		table->data[offset + i] = (uint8_t)(value >> (8 * i));
	table->size = max_u64(table->size, offset + size);
}

static inline void put_bytes(struct table *table, size_t offset, const void *bytes, size_t size)
{
	memcpy(table->data + offset, bytes, size);
	table->size = max_u64(table->size, offset + size);
}

/* A string literal, with any NULs inside it and without the one that ends it. */
#define PUT_LITERAL(table, offset, literal) put_bytes(table, offset, literal, sizeof(literal) - 1)

/* Sets the byte at `offset` so that `size` bytes from `first` sum to zero. */
static inline void put_checksum(struct table *table, size_t offset, size_t first, size_t size)
{
	uint8_t sum = 0;

	table->data[offset] = 0;
	for (size_t i = 0; i < size; i++)
		sum += table->data[first + i];
	table->data[offset] = (uint8_t)-sum;
}

static inline struct bytes view(const struct table *table)
{
	return (struct bytes){table->data, table->size};
}

/*
 * Calls `property` on copies of the table that are cut short and have bytes changed. Each lies in
 * a block of exactly its size, so that ASan sees a read past the end.
 */
static inline void for_damaged_copies(const struct table *table, void (*property)(struct bytes))
{
	uint64_t seed = table->size;

	for (int round = 0; round < 3000; round++) {
		const size_t size = round % 2 ? table->size : 1 + random_below(&seed, table->size);
		uint8_t *copy = malloc(size);

		memcpy(copy, table->data, size);
		for (uint64_t changes = random_below(&seed, 6); changes; changes--)
			copy[random_below(&seed, size)] =
			        (uint8_t)(random_next(&seed) >> (56 + random_below(&seed, 8)));
		property((struct bytes){copy, size});
		free(copy);
	}
}
