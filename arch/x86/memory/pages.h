/* Page tables. All CPUs share one set; a mapping is added, and never changed or removed. */
#pragma once

#include "arch/x86/memory/memory.h"
#include "lib/boot_info.h"

/*
 * Takes the free RAM over, and switches to tables that map it and the image and nothing else, so
 * that no device is ever behind a cached mapping.
 */
void pages_init(const struct boot_info *boot);

/* The physical address of the tables that the kernel booted on: they also map low memory at 0. */
uint64_t pages_boot_root(void);

uint64_t image_physical(const void *symbol);

/* Uncached. NULL if the address is beyond the CPU's reach or memory is short. */
volatile void *map_device(uint64_t physical, size_t size);

/* Whole pages, for both rings, at an address in the lower half. False if memory is short. */
bool map_user(uint64_t virtual, uint64_t physical, uint64_t size, bool writable);

/* The same, but write-combining. */
volatile void *map_framebuffer(uint64_t physical, size_t size);

/* Read-only; empty on failure. */
struct bytes map_firmware(uint64_t physical, size_t size);

/*
 * A second, read-only view of RAM through one page of the given size: PAGE_SIZE, LARGE_PAGE_SIZE
 * or HUGE_PAGE_SIZE. NULL if the CPU lacks that size, or if such a page would cover more than RAM.
 */
const void *map_with_page_size(const void *ram, uint64_t page_size);

/*
 * Gives this CPU another lower half, in which the first 4 GiB and these ranges are at their
 * physical addresses. False if memory is short.
 */
bool pages_enter_identity(const struct ranges *ranges);
