#include "arch/x86/memory/pages.h"

#include "arch/x86/cpu/cpu.h"

#define PTE_ADDRESS MASK(51, 12)
#define TABLE_ENTRIES 512
#define ROOT_SHIFT 39

extern char image_start[], image_end[];

static uint64_t *root;
static uint64_t boot_root;
static uint64_t image_load_address;
static uint64_t next_device_address = DEVICE_WINDOW;
static struct ranges all_ram;

static bool map_page(uint64_t virtual, uint64_t physical, uint64_t page_size, uint64_t flags)
{
	uint64_t *table = root;
	unsigned shift = ROOT_SHIFT;

	for (; BIT(shift) > page_size; shift -= 9) {
		uint64_t *entry = &table[(virtual >> shift) % TABLE_ENTRIES];

		if (!*entry) {
			const void *next = memory_keep(PAGE_SIZE);

			if (!next)
				return false;
			*entry = ram_physical(next) | PTE_PRESENT | PTE_WRITABLE | PTE_USER;
		}
		table = ram_pointer(*entry & PTE_ADDRESS);
	}
	/* Accessed and dirty from the start, so that no measurement pays for setting them. */
	table[(virtual >> shift) % TABLE_ENTRIES] = physical | flags | PTE_PRESENT |
	                                            PTE_ACCESSED_DIRTY |
	                                            (page_size > PAGE_SIZE ? PTE_LARGE : 0);
	return true;
}

/* All three are multiples of the page size. */
static bool map_range(uint64_t virtual, uint64_t physical, uint64_t size, uint64_t flags)
{
	for (uint64_t done = 0, step; done < size; done += step) {
		const bool aligned = !(((virtual + done) | (physical + done)) % LARGE_PAGE_SIZE);

		step = aligned && size - done >= LARGE_PAGE_SIZE ? LARGE_PAGE_SIZE : PAGE_SIZE;
		if (!map_page(virtual + done, physical + done, step, flags))
			return false;
	}
	return true;
}

static void load_root(void)
{
	asm volatile("mov %0, %%cr3" : : "r"(ram_physical(root)) : "memory");
}

void pages_init(const struct boot_info *boot)
{
	const uintptr_t image = (uintptr_t)image_start;
	const uint64_t image_size = (uintptr_t)image_end - image;
	const uint64_t load_address = boot->load_address;
	const struct range loaded = {load_address, load_address + image_size};
	const struct ranges *ram = memory_init(&boot->ram, loaded);

	memory_reserve(boot->module);
	root = memory_keep(PAGE_SIZE);
	asm volatile("mov %%cr3, %0" : "=r"(boot_root));
	image_load_address = load_address;
	all_ram = *ram;
	ranges_add(&all_ram, loaded);

	bool mapped =
	        root && map_range(image, load_address, image_size, PTE_WRITABLE) &&
	        map_range(image - KERNEL_OFFSET, load_address, image_size, PTE_WRITABLE | PTE_USER);

	for (const struct range *range = ram->items; mapped && range < ram->items + ram->count;
	     range++)
		mapped = map_range(RAM_WINDOW + range->start, range->start,
		                   range->end - range->start, PTE_WRITABLE);
	if (!mapped)
		__builtin_trap();
	load_root();
	memory_reach_all();
}

uint64_t pages_boot_root(void)
{
	return boot_root;
}

uint64_t image_physical(const void *symbol)
{
	return (uintptr_t)symbol - (uintptr_t)image_start + image_load_address;
}

static uint64_t claim_addresses(uint64_t size, uint64_t alignment)
{
	const uint64_t start = align_up(next_device_address, alignment);

	next_device_address = start + size;
	return start;
}

static void *map_anywhere(uint64_t physical, size_t size, uint64_t flags)
{
	const uint64_t limit = BIT(bits(cpuid(0x80000008, 0).eax, 7, 0) ?: 36); /* MAXPHYADDR */

	if (physical >= limit || size > limit - physical)
		return NULL;
	const uint64_t first = align_down(physical, PAGE_SIZE);
	const uint64_t span = align_up(physical + size, PAGE_SIZE) - first;
	const uint64_t virtual = claim_addresses(span, PAGE_SIZE);

	return map_range(virtual, first, span, flags) ? (void *)(virtual + physical - first) : NULL;
}

volatile void *map_framebuffer(uint64_t physical, size_t size)
{
	return map_anywhere(physical, size, PTE_WRITABLE | PTE_WRITE_COMBINING);
}

volatile void *map_device(uint64_t physical, size_t size)
{
	return map_anywhere(physical, size, PTE_WRITABLE | PTE_UNCACHED);
}

bool map_user(uint64_t virtual, uint64_t physical, uint64_t size, bool writable)
{
	return map_range(virtual, physical, size, PTE_USER | (writable ? PTE_WRITABLE : 0));
}

struct bytes map_firmware(uint64_t physical, size_t size)
{
	const uint8_t *data = physical ? map_anywhere(physical, size, 0) : NULL;

	return (struct bytes){data, data ? size : 0};
}

const void *map_with_page_size(const void *ram, uint64_t page_size)
{
	const uint64_t physical = ram_physical(ram);
	const struct range page = {align_down(physical, page_size),
	                           align_down(physical, page_size) + page_size};
	uint64_t start;

	if (page_size == HUGE_PAGE_SIZE && !(cpuid(0x80000001, 0).edx & BIT(26))) /* Page1GB */
		return NULL;
	/* A page that spans two memory types behaves in an undefined way. */
	if (!ranges_find(&all_ram, page, page_size, page_size, &start))
		return NULL;
	const uint64_t virtual = claim_addresses(page_size, page_size);

	return map_page(virtual, start, page_size, 0) ? (void *)(virtual + physical - start) : NULL;
}

bool pages_enter_identity(const struct ranges *ranges)
{
	uint64_t *copy = memory_keep(PAGE_SIZE);

	if (!copy)
		return false;
	memcpy(copy + TABLE_ENTRIES / 2, root + TABLE_ENTRIES / 2, PAGE_SIZE / 2);
	root = copy;
	/* The MTRRs keep devices uncached here, as they do on firmware's own tables. */
	bool mapped = map_range(0, 0, 4 * GIB, PTE_WRITABLE);

	for (size_t i = 0; mapped && i < ranges->count; i++) {
		const uint64_t start = max_u64(ranges->items[i].start, 4 * GIB);
		const uint64_t end = min_u64(ranges->items[i].end, RAM_WINDOW_SIZE);

		mapped = start >= end || map_range(start, start, end - start, PTE_WRITABLE);
	}
	load_root();
	return mapped;
}
