/* Physical memory. One CPU at a time may call these. */
#pragma once

#include "arch/x86/cpu/layout.h"
#include "lib/ranges.h"

#define ANYWHERE ((struct range){0, UINT64_MAX})

static inline void *ram_pointer(uint64_t physical)
{
	return (void *)(RAM_WINDOW + physical);
}

static inline uint64_t ram_physical(const void *pointer)
{
	return (uintptr_t)pointer - RAM_WINDOW;
}

/*
 * Takes over the map's whole pages, less the image, and returns them. It hands out only what the
 * boot page tables reach, until memory_reach_all() says that the rest is mapped.
 */
const struct ranges *memory_init(const struct ranges *map, struct range image);
void memory_reach_all(void);

/* RAM that was free at boot, in bytes. */
uint64_t memory_total(void);

/* Zeroed and page-aligned, for good. NULL if memory is short. */
void *memory_keep(size_t size);

/* The same, but aligned as asked and not zeroed. */
void *memory_keep_untouched(size_t size, size_t alignment);

/* Takes a range out of the free memory, for good. */
void memory_reserve(struct range range);

/* The physical address of a free page below 1 MiB, for good; or 0. */
uint64_t memory_keep_low_page(void);

/*
 * Zeroed, so touched, until memory_return() or the end of the test; NULL if memory is short.
 * The second form chooses where in physical memory, and does not touch it.
 */
void *memory_borrow(size_t size);
void *memory_borrow_in(struct range window, size_t size, size_t alignment);
void memory_return(void *memory, size_t size);
void memory_return_all(void);
