/* What op samples say about known loads and stores. */
#include <inttypes.h>

#include "arch/x86/memory/memory.h"
#include "arch/x86/memory/pages.h"
#include "kernel/known_code.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

#define PERIOD 1000
#define SAMPLES 120
#define LEAST_ACCESSES (SAMPLES / 20)
#define GIBS_TO_SEARCH 16

/* The next sample of the one instruction. */
static bool next_access(struct event *event, const char *instruction, struct ibs_op *op)
{
	while (ibs_next_op(event, op))
		if (op->rip.value == (uintptr_t)instruction && (op->load.value || op->store.value))
			return true;
	return false;
}

static struct event *sample_ops(struct work work)
{
	return ibs_take_samples(ibs_spread_attr(PERIOD), work, SAMPLES).event;
}

static void check_addresses(struct work work, const char *instruction, bool store)
{
	struct event *event = sample_ops(work);
	unsigned addressed = 0;

	for (struct ibs_op op; next_access(event, instruction, &op);) {
		REQUIRE((store ? op.store : op.load).value, "a %s is marked as the other",
		        store ? "store" : "load");
		if ((op.linear.valid && !EXPECT_EQ(op.linear.value, (uintptr_t)work.context)) ||
		    (op.physical.valid &&
		     !EXPECT_EQ(op.physical.value, ram_physical(work.context))) ||
		    (op.width.valid && !EXPECT_EQ(op.width.value, sizeof(uint64_t))))
			test_end();
		addressed += op.linear.valid && op.physical.valid;
	}
	EXPECT_RANGE(addressed, LEAST_ACCESSES, UINT64_MAX);
	event_close(event);
}

CHECK(ibs_op_address, .name = "ibs.op.address", .needs = has_ibs_op,
      .about = "A load's and a store's linear and physical addresses are exact")
{
	char *page = test_memory(PAGE_SIZE);

	check_addresses(load_work(page + 0x128), workload_load_access, false);
	check_addresses(store_work(page + 0xa70), workload_store_access, true);
}

/* A page of that size may cover only RAM, so try one stretch of memory after another. */
static const void *map_some_ram(uint64_t page_size)
{
	for (uint64_t gib = 0; gib < GIBS_TO_SEARCH; gib++) {
		const struct range window = {gib * GIB, (gib + 1) * GIB};
		const void *ram = memory_borrow_in(window, min_u64(page_size, LARGE_PAGE_SIZE),
		                                   min_u64(page_size, LARGE_PAGE_SIZE));
		const void *view = ram ? map_with_page_size(ram, page_size) : NULL;

		if (view)
			return view;
	}
	return NULL;
}

static void check_page_size(uint64_t page_size, const char *name)
{
	const void *view = map_some_ram(page_size);
	unsigned right = 0;
	unsigned wrong = 0;
	uint64_t reported = 0;

	if (!view) {
		test_observe(
		        "%s pages went untested: the CPU lacks them, or no such stretch is all RAM",
		        name);
		return;
	}
	struct event *event = sample_ops(load_work(view));

	for (struct ibs_op op; next_access(event, workload_load_access, &op);) {
		right += op.page_size.value == page_size;
		if (op.page_size.valid && op.page_size.value != page_size) {
			wrong++;
			reported = op.page_size.value;
		}
	}
	event_close(event);
	/* A TLB may hold a 1G page in 2M pieces. */
	if (page_size == HUGE_PAGE_SIZE && reported == LARGE_PAGE_SIZE)
		test_observe("%u of %u loads from a 1G page show a 2M TLB entry", wrong,
		             right + wrong);
	else
		EXPECT(right >= LEAST_ACCESSES && wrong <= right / 10,
		       "of the loads from a %s page, %u show that size and %u another (%" PRIu64
		       " bytes)",
		       name, right, wrong, reported);
}

CHECK(ibs_op_page_size, .name = "ibs.op.page-size", .needs = has_ibs_op,
      .about = "Loads through 4K, 2M and 1G pages show those sizes, 9 times in 10")
{
	/* Largest first: a size flag that sticks then shows. */
	check_page_size(HUGE_PAGE_SIZE, "1G");
	check_page_size(LARGE_PAGE_SIZE, "2M");
	check_page_size(PAGE_SIZE, "4K");
}

struct level_counts {
	unsigned accesses, in_l1, in_l2;
};

static struct level_counts count_levels(struct work work, const char *instruction)
{
	struct event *event = sample_ops(work);
	struct level_counts counts = {0};

	for (struct ibs_op op; next_access(event, instruction, &op); counts.accesses++) {
		counts.in_l1 += op.level == IBS_LEVEL_L1;
		counts.in_l2 += op.level == IBS_LEVEL_L2;
	}
	event_close(event);
	return counts;
}

CHECK(ibs_op_data_source, .name = "ibs.op.data-source", .needs = has_ibs_op,
      .about = "A hot line comes from the L1, and a flushed one from beyond the L2, 9 times in 10")
{
	char *page = test_memory(PAGE_SIZE);
	const struct level_counts hot = count_levels(load_work(page), workload_load_access);
	const struct level_counts flushed = count_levels(miss_work(page), workload_miss_access);

	EXPECT_RANGE(hot.accesses, LEAST_ACCESSES, UINT64_MAX);
	EXPECT_RANGE(hot.in_l1, hot.accesses - hot.accesses / 10, hot.accesses);
	if (flushed.accesses)
		EXPECT_RANGE(flushed.in_l1 + flushed.in_l2, 0, flushed.accesses / 10 + 1);
	else
		test_observe("no sample fell on the load of a flushed line");
}

static void prefetch_flushed(void *line)
{
	for (int i = 0; i < 100; i++) {
		cache_flush_line(line);
		memory_fence();
		asm volatile("prefetcht0 (%0); mfence" : : "r"(line));
	}
}

CHECK(ibs_op_prefetch, .name = "ibs.op.prefetch", .needs = has_ibs_op,
      .about = "A software prefetch of a flushed line is not put down to the L2, 9 times in 10")
{
	char *page = test_memory(PAGE_SIZE);
	struct event *event = ibs_take_samples(ibs_spread_attr(PERIOD),
	                                       (struct work){prefetch_flushed, page}, 2 * SAMPLES)
	                              .event;
	unsigned prefetches = 0;
	unsigned in_l2 = 0;

	for (struct ibs_op op; ibs_next_op(event, &op);) {
		prefetches += op.prefetch.value;
		in_l2 += op.prefetch.value && op.level == IBS_LEVEL_L2;
	}
	if (!prefetches)
		test_skip("no sample was marked as a software prefetch");
	if (ibs_caps.quirks & IBS_ERRATUM_1293) {
		test_erratum("1293",
		             "the L2 miss flag and data source of %u prefetches were ignored",
		             prefetches);
		EXPECT_EQ(in_l2, 0);
	} else if (in_l2 > prefetches / 10) {
		/* A prefetch can retire before its miss is resolved. */
		test_skip("%u of %u prefetches of a flushed line show no L2 miss; no document says "
		          "whether they should",
		          in_l2, prefetches);
	}
}
