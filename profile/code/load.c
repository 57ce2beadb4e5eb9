#include "profile/code/load.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/cpu/symbols.h"
#include "arch/x86/cpu/user.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"
#include "kernel/test.h"
#include "profile/code/harness.h"

#define MOST_DEFAULT_HEAP GIB

struct code_module user_code;

static uint8_t *image; /* as the kernel writes to it, where the code itself may not */
static uint64_t heap_size;

/* Untouched, since a large heap would take long to zero. NULL if memory is short. */
static void *map_new(uint64_t address, uint64_t size, uint64_t read_only_size)
{
	void *memory = memory_keep_untouched(size, size < LARGE_PAGE_SIZE ? 0 : LARGE_PAGE_SIZE);

	if (!memory || !map_user(address, ram_physical(memory), read_only_size, false) ||
	    !map_user(address + read_only_size, ram_physical(memory) + read_only_size,
	              size - read_only_size, true))
		return NULL;
	return memory;
}

static bool refuse_size(struct error *error, const char *what, uint64_t size)
{
	return refuse(error, "%s needs %" PRIu64 " MiB of free memory in one piece", what,
	              align_up(size, MIB) / MIB);
}

static uint64_t image_size(void)
{
	return align_up(user_code.header->end - CODE_IMAGE, PAGE_SIZE);
}

static uint64_t scratch_size(void)
{
	return align_up(options.scratch, PAGE_SIZE);
}

uint64_t code_thread_pointer(void)
{
	return CODE_HEAP + align_up(user_code.header->thread_local_size, PAGE_SIZE);
}

/* Unless heap= says, a quarter of the memory, or less if that is not to be had. */
static bool map_heap(struct error *error)
{
	const uint64_t least = code_thread_pointer() - CODE_HEAP + MIB;

	for (uint64_t wanted = options.heap ?: min_u64(memory_total() / 4, MOST_DEFAULT_HEAP);;
	     wanted /= 2) {
		heap_size = align_up(least + wanted, LARGE_PAGE_SIZE);
		if (map_new(CODE_HEAP, heap_size, 0))
			return true;
		if (options.heap || wanted < MIB)
			return refuse_size(error, "heap=", heap_size);
	}
}

static bool map_all(struct error *error)
{
	image = map_new(CODE_IMAGE, image_size(), user_code.header->writable_start - CODE_IMAGE);
	if (!image)
		return refuse_size(error, "the code with its globals", image_size());
	if (!map_new(CODE_SCRATCH, scratch_size(), 0))
		return refuse_size(error, "scratch=", scratch_size());
	if (!map_new(CODE_STACK, CODE_STACK_SIZE, 0))
		return refuse_size(error, "the code's stack", CODE_STACK_SIZE);
	return map_heap(error);
}

/* The code lies below the kernel, so the two tables join in order. */
static bool add_symbols(struct error *error)
{
	const size_t count = user_code.header->symbol_count;
	const size_t size = (count + symbol_count) * sizeof(struct symbol);
	struct symbol *all = memory_keep(size);

	if (!all)
		return refuse_size(error, "the code's symbol table", size);
	for (size_t i = 0; i < count; i++)
		all[i] = (struct symbol){.address = user_code.symbols[i].address,
		                         .size = user_code.symbols[i].size,
		                         .name = user_code.names + user_code.symbols[i].name};
	memcpy(all + count, symbols, symbol_count * sizeof(struct symbol));
	symbols = all;
	symbol_count += count;
	return true;
}

static void copy_read_only_part(void)
{
	const struct code_header *header = user_code.header;
	const struct code_link link = {
	        .harness = options.in_ring_3 ? user_address(code_harness_return)
	                                     : (uintptr_t)code_harness_return,
	        .thread_pointer = code_thread_pointer(),
	        .heap_end = CODE_HEAP + heap_size,
	};

	memcpy(image, user_code.image,
	       min_u64(header->image_size, header->writable_start - CODE_IMAGE));
	memcpy(image + (header->link - CODE_IMAGE), &link, sizeof(link));
}

static void report_code(void)
{
	struct record *record = report_begin("machine");
	char digest[9];

	snprintf(digest, sizeof(digest), "%08" PRIx32, user_code.header->digest);
	record_text(record, "code", digest);
	record_number(record, "code_ring", options.in_ring_3 ? 3 : 0);
	report_send(record);
}

bool code_load(struct error *error)
{
	if (!boot_module.size)
		return true;
	if (!bytes_match(boot_module, 0, CODE_MAGIC)) {
		report_note("warning", "the boot module is no code for this version of pmuscope, "
		                       "and has no effect");
		return true;
	}
	if (!code_module_open(&user_code, boot_module, error) || !map_all(error) ||
	    !add_symbols(error))
		return false;
	copy_read_only_part();
	loaded_code = (struct loaded_code){.start = user_code.header->text_start,
	                                   .end = user_code.header->text_end,
	                                   .in_ring_3 = options.in_ring_3};
	report_code();
	return true;
}

/* Many GiB take longer than the watchdog waits. */
static void zero(uint8_t *memory, uint64_t size)
{
	for (uint64_t done = 0; done < size; done += MIB) {
		memset(memory + done, 0, min_u64(size - done, MIB));
		watchdog_feed();
	}
}

void code_restore(void)
{
	const uint64_t start = user_code.header->writable_start - CODE_IMAGE;
	const uint64_t filled = max_u64(start, user_code.header->image_size);

	memcpy(image + start, user_code.image + start, filled - start);
	zero(image + filled, image_size() - filled);
	zero((void *)CODE_SCRATCH, scratch_size());
}

static void flush_lines(uint64_t start, uint64_t size)
{
	for (uint64_t line = start; line < start + size; line += CACHE_LINE) {
		cache_flush_line((const void *)line);
		watchdog_feed();
	}
}

/* A hypervisor may pass over WBINVD, but cannot pass over CLFLUSH. */
void code_evict(void)
{
	uint64_t root;

	flush_lines(CODE_IMAGE, image_size());
	flush_lines(CODE_SCRATCH, scratch_size());
	asm volatile("wbinvd; mov %%cr3, %0; mov %0, %%cr3" : "=r"(root) : : "memory");
}
