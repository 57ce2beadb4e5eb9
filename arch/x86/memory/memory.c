#include "arch/x86/memory/memory.h"

#include <string.h>

static struct ranges unkept; /* free or borrowed */
static struct ranges available;
static uint64_t total;
/* The boot page tables reach no further, and the first MiB is for the AP trampoline. */
static struct range reachable = {MIB, 4 * GIB};

/* Only whole pages, and only those that the RAM window can show. */
static void add_whole_pages(struct ranges *set, struct range range)
{
	ranges_add(set, (struct range){align_up(min_u64(range.start, RAM_WINDOW_SIZE), PAGE_SIZE),
	                               align_down(min_u64(range.end, RAM_WINDOW_SIZE), PAGE_SIZE)});
}

const struct ranges *memory_init(const struct ranges *map, struct range image)
{
	static struct ranges ram;

	for (size_t i = 0; i < map->count; i++)
		add_whole_pages(&ram, map->items[i]);
	total = ranges_total(&ram);
	ranges_remove(&ram, image);
	available = ram;
	unkept = ram;
	return &ram;
}

void memory_reach_all(void)
{
	reachable.end = UINT64_MAX;
}

uint64_t memory_total(void)
{
	return total;
}

static uint64_t take(struct range window, size_t size, size_t alignment, bool for_good)
{
	uint64_t start;

	size = align_up(size, PAGE_SIZE);
	if (!ranges_find(&available, window, size, max_u64(alignment, PAGE_SIZE), &start))
		return 0;
	ranges_remove(&available, (struct range){start, start + size});
	if (for_good)
		ranges_remove(&unkept, (struct range){start, start + size});
	return start;
}

static void *zeroed(uint64_t physical, size_t size)
{
	return physical ? memset(ram_pointer(physical), 0, size) : NULL;
}

void *memory_keep(size_t size)
{
	return zeroed(take(reachable, size, PAGE_SIZE, true), size);
}

void *memory_keep_untouched(size_t size, size_t alignment)
{
	const uint64_t physical = take(reachable, size, alignment, true);

	return physical ? ram_pointer(physical) : NULL;
}

void memory_reserve(struct range range)
{
	range = (struct range){align_down(range.start, PAGE_SIZE), align_up(range.end, PAGE_SIZE)};
	ranges_remove(&available, range);
	ranges_remove(&unkept, range);
}

uint64_t memory_keep_low_page(void)
{
	/* Some firmware scribbles on the first 64 KiB, whatever its map says. */
	return take((struct range){64 * KIB, 640 * KIB}, PAGE_SIZE, PAGE_SIZE, true)
	               ?: take((struct range){PAGE_SIZE, 64 * KIB}, PAGE_SIZE, PAGE_SIZE, true);
}

void *memory_borrow(size_t size)
{
	return zeroed(take(reachable, size, PAGE_SIZE, false), size);
}

void *memory_borrow_in(struct range window, size_t size, size_t alignment)
{
	window.start = max_u64(window.start, reachable.start);
	const uint64_t physical = take(window, size, alignment, false);

	return physical ? ram_pointer(physical) : NULL;
}

void memory_return(void *memory, size_t size)
{
	const uint64_t start = ram_physical(memory);

	if (memory)
		ranges_add(&available, (struct range){start, start + align_up(size, PAGE_SIZE)});
}

void memory_return_all(void)
{
	available = unkept;
}
