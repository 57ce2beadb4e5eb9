#include "sim/core/tlb.h"

#include "sim/core/core.h"

#define PAGE_PRESENT BIT(0)
#define PAGE_WRITABLE BIT(1)
#define PAGE_DIRTY BIT(6)
#define PAGE_LARGE BIT(7)
#define PAGE_FRAME BITS(51, 12)
#define LEVEL_BITS 9

#define for_each_page_shift(shift) for (unsigned(shift) = 12; (shift) <= 30; (shift) += LEVEL_BITS)

void tlb_reset(struct tlb *tlb)
{
	*tlb = (struct tlb){
	        .data = cache_new(64, 4), .code = cache_new(64, 4), .shared = cache_new(1024, 8)};
}

static uint64_t page_key(uint64_t linear, unsigned shift)
{
	return linear >> shift | (uint64_t)shift << 56;
}

static void set_frame(struct access *access, uint64_t frame, unsigned shift)
{
	access->page_shift = shift;
	access->physical = (frame & ~low_bits(shift)) | (access->linear & low_bits(shift));
}

static bool look_up(struct cache *level, struct access *access)
{
	for_each_page_shift(shift)
	{
		const struct cache_entry *entry = cache_use(level, page_key(access->linear, shift));

		if (entry) {
			set_frame(access, entry->value, shift);
			return true;
		}
	}
	return false;
}

/* Returns the last entry, with the writable bit of the whole path, or 0 if nothing is mapped. */
static uint64_t walk(struct access *access)
{
	uint64_t entry = machine.emulator->cr3(), writable = PAGE_WRITABLE;

	for (unsigned shift = 39;; shift -= LEVEL_BITS) {
		const uint64_t index = access->linear >> shift & low_bits(LEVEL_BITS);

		machine.emulator->physical((entry & PAGE_FRAME) + index * sizeof(entry), &entry,
		                           sizeof(entry), false);
		if (!(entry & PAGE_PRESENT))
			return 0;
		writable &= entry;
		if (shift == 12 || entry & PAGE_LARGE) {
			set_frame(access, entry & PAGE_FRAME, shift);
			return (entry & ~PAGE_WRITABLE) | writable;
		}
	}
}

bool guest_page_is_dirty(uint64_t linear)
{
	return walk(&(struct access){.linear = linear}) & PAGE_DIRTY;
}

bool guest_copy(uint64_t linear, void *data, size_t size, bool write)
{
	for (size_t done = 0, piece; done < size; done += piece) {
		struct access access = {.linear = linear + done};

		if (!(walk(&access) & (write ? PAGE_WRITABLE : PAGE_PRESENT)))
			return false;
		piece = MIN(size - done, BIT(12) - (access.linear & low_bits(12)));
		machine.emulator->physical(access.physical, (char *)data + done, piece, write);
	}
	return true;
}

static void fill(struct cache *level, const struct access *access)
{
	cache_insert(level, page_key(access->linear, access->page_shift), access->physical);
}

bool tlb_translate(struct tlb *tlb, struct access *access)
{
	struct cache *first = access->kind == ACCESS_FETCH ? tlb->code : tlb->data;

	access->tlb = TLB_L1_HIT;
	if (look_up(first, access))
		return true;
	access->tlb = TLB_L2_HIT;
	if (!look_up(tlb->shared, access)) {
		access->tlb = TLB_WALK;
		if (!walk(access))
			return false;
		fill(tlb->shared, access);
	}
	fill(first, access);
	return true;
}

const struct cache_entry *tlb_entry_of(struct tlb *tlb, const struct access *access)
{
	return cache_use(tlb->data, page_key(access->linear, access->page_shift));
}

void tlb_flush_page(struct tlb *tlb, uint64_t linear)
{
	for_each_page_shift(shift)
	{
		cache_remove(tlb->data, page_key(linear, shift));
		cache_remove(tlb->code, page_key(linear, shift));
		cache_remove(tlb->shared, page_key(linear, shift));
	}
}

void tlb_flush(struct tlb *tlb)
{
	cache_clear(tlb->data);
	cache_clear(tlb->code);
	cache_clear(tlb->shared);
}
