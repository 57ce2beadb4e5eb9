#include "arch/x86/cpu/symbols.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "arch/x86/cpu/layout.h"

extern const char image_end[];

static uint64_t linked_address(uint64_t address)
{
	return address < (uintptr_t)image_end - KERNEL_OFFSET ? address + KERNEL_OFFSET : address;
}

static int compare(const void *key, const void *element)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct symbol *symbol = element;

	return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

const struct symbol *symbol_at(uint64_t address)
{
	const uint64_t key = linked_address(address);

	return bsearch(&key, symbols, symbol_count, sizeof(*symbols), compare);
}

struct symbol_text symbol_describe(uint64_t address)
{
	const struct symbol *symbol = symbol_at(address);
	struct symbol_text described;

	if (symbol)
		snprintf(described.text, sizeof(described.text), "%s+0x%" PRIx64, symbol->name,
		         linked_address(address) - symbol->address);
	else
		snprintf(described.text, sizeof(described.text), "0x%" PRIx64, address);
	return described;
}
