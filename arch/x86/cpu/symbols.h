/* Functions, by address. */
#pragma once

#include "lib/bits.h"

struct symbol {
	uint64_t address, size;
	const char *name;
};

/* Sorted by address. The build generates them from a first link; the user's code adds its own. */
extern const struct symbol *symbols;
extern size_t symbol_count;

/* The function that holds the address, as ring 0 or as ring 3 sees it; else NULL. */
const struct symbol *symbol_at(uint64_t address);

struct symbol_text {
	char text[96];
};

/* "name+0x1c", or the bare address: `symbol_describe(rip).text`. */
struct symbol_text symbol_describe(uint64_t address);
