/* What fetch samples say about chains of jumps, in known states of the caches and TLBs. */
#include <string.h>

#include "arch/x86/memory/pages.h"
#include "kernel/known_code.h"
#include "tests/checks/ibs/field.h"

#define LEA_BYTES 7
#define HOP_SPACING (PAGE_SIZE / VIEWS)
#define HOP_STRIDE 37 /* odd, so that it visits every place, and long, to outrun prefetching */
#define LINE_HOPS 256
#define LEAST_DRAM_CYCLES 48

#define CACHE_MISSES (BIT(IC_MISS) | BIT(FETCH_L2_MISS) | BIT(FETCH_L3_MISS))
#define TLB_MISSES (BIT(L1_TLB_MISS) | BIT(L2_TLB_MISS))

/*
 * Writes a hop that will run at `from`; or a return, if there is nowhere to go. It jumps by a PUSH
 * and a RET, which no predictor foresees, so nothing fetches the next hop ahead of time.
 */
static void put_hop(char *code, const char *from, const char *to)
{
	static const uint8_t hop[] = {0x48, 0x8d,         0x05, 0, 0, 0, 0, /* LEA to(%rip), %rax */
	                              0x50, RETURN_OPCODE};
	const int32_t distance = to - from - LEA_BYTES;

	memcpy(code, hop, sizeof(hop));
	memcpy(code + LEA_BYTES - sizeof(distance), &distance, sizeof(distance));
	if (!to)
		code[0] = (char)RETURN_OPCODE;
}

static void *run_hops(uint64_t turns, void *first)
{
	(void)turns;
	((void (*)(void))first)();
	return first;
}

/* A loop in one cache line. It has a call, since a loop buffer would let the fetch unit sleep. */
static bool copy_loop(const struct scene *scene, struct setting *setting)
{
	const size_t size = show_call_target + 1 - (const char *)show_call;

	if (!make_views(setting, 1, scene->parameter))
		return false;
	memcpy(setting->memory, (const void *)show_call, size);
	setting->code = (show_code *)setting->views[0];
	setting->subject.start = (uintptr_t)setting->views[0];
	setting->subject.end = setting->subject.start + size;
	return true;
}

static bool loop_in_image(const struct scene *scene, struct setting *setting)
{
	(void)scene;
	setting->subject = (struct range){(uintptr_t)show_call, (uintptr_t)show_call_target + 1};
	return true;
}

/* One hop in each of many views of a page. */
static bool hop_pages(const struct scene *scene, struct setting *setting)
{
	if (!make_views(setting, VIEWS, scene->parameter))
		return false;
	for (unsigned i = 0; i < VIEWS; i++)
		put_hop(setting->memory + i * HOP_SPACING, setting->views[i] + i * HOP_SPACING,
		        i + 1 < VIEWS ? setting->views[i + 1] + (i + 1) * HOP_SPACING : NULL);
	setting->address = (void *)setting->views[0];
	setting->subject = (struct range){(uintptr_t)setting->views[0],
	                                  (uintptr_t)setting->views[VIEWS - 1] + PAGE_SIZE};
	return true;
}

static void read_pages(struct setting *setting)
{
	for (unsigned i = 0; i < VIEWS; i++)
		workload_load(1, setting->views[i] + i * HOP_SPACING);
}

static void unmap_pages(struct setting *setting)
{
	for (unsigned i = 0; i < VIEWS; i++)
		tlb_flush_page(setting->views[i]);
}

/* One hop in each of many lines. `memory` is then a buffer that displaces the L2. */
static bool hop_lines(const struct scene *scene, struct setting *setting)
{
	char *code = setting->address = near_memory(LINE_HOPS * CACHE_LINE);

	for (unsigned i = 0; i < LINE_HOPS; i++) {
		char *hop = code + i * HOP_STRIDE % LINE_HOPS * CACHE_LINE;

		put_hop(hop, hop,
		        i + 1 < LINE_HOPS ? code + (i + 1) * HOP_STRIDE % LINE_HOPS * CACHE_LINE
		                          : NULL);
	}
	setting->subject =
	        (struct range){(uintptr_t)code, (uintptr_t)code + LINE_HOPS * CACHE_LINE};
	if (scene != &l3_fetch)
		return true;
	setting->size = l3_sized();
	setting->memory = setting->size ? near_memory(setting->size) : NULL;
	return setting->size;
}

static void flush_lines(struct setting *setting)
{
	for (unsigned i = 0; i < LINE_HOPS; i++)
		cache_flush_line((char *)setting->address + i * CACHE_LINE);
	memory_fence();
}

static void move_lines_to_l2(struct setting *setting)
{
	flush_lines(setting);
	workload_stream(LINE_HOPS, setting->address);
	memory_fence();
}

static void move_lines_to_l3(struct setting *setting)
{
	move_lines_to_l2(setting);
	workload_stream(setting->size / CACHE_LINE, setting->memory);
}

#define LOOP(size) .engine = &raw_fetch, .set_up = copy_loop, .parameter = (size)
#define HOPS_OVER(how, state) \
	.engine = &raw_fetch, .code = run_hops, .set_up = (how), .prepare = (state)

const struct scene hot_fetch = {"a small loop", .engine = &raw_fetch, .code = show_call,
                                .set_up = loop_in_image};
const struct scene l3_fetch = {"code in the L3", HOPS_OVER(hop_lines, move_lines_to_l3)};
const struct scene dram_fetch = {"flushed code", HOPS_OVER(hop_lines, flush_lines)};
static const struct scene l2_fetch = {"code in the L2", HOPS_OVER(hop_lines, move_lines_to_l2)};

CHECK(ibs_fetch_cache, .name = "ibs.fetch.cache", .needs = has_ibs_fetch,
      .about = "Fetches from each cache and from memory show the right misses, and rising latency")
{
	const struct samples *hot = sample_scene(&hot_fetch), *l2 = sample_scene(&l2_fetch);
	const struct samples *l3 = sample_scene(&l3_fetch), *dram = sample_scene(&dram_fetch);

	expect_set(hot, OFTEN, BIT(FETCH_COMP) | BIT(PHY_ADDR_VALID) | BIT(FETCH_LAT));
	expect_clear(hot, MOSTLY, CACHE_MISSES);
	expect_clear(hot, OFTEN, BIT(FETCH_OC_MISS));

	expect_set(l2, OFTEN, BIT(IC_MISS) | BIT(FETCH_OC_MISS));
	expect_clear(l2, OFTEN, BIT(FETCH_L2_MISS) | BIT(FETCH_L3_MISS));

	expect_set(l3, OFTEN, BIT(IC_MISS) | BIT(FETCH_L2_MISS));
	expect_clear(l3, OFTEN, BIT(FETCH_L3_MISS));

	expect_set(dram, OFTEN,
	           BIT(FETCH_COMP) | BIT(PHY_ADDR_VALID) | BIT(FETCH_OC_MISS) | CACHE_MISSES);
	expect_field(dram, FETCH_LAT, OFTEN,
	             at_least(max_u64(field_median(l2, FETCH_LAT) + 1, LEAST_DRAM_CYCLES)));
	expect_field(dram, FETCH_LAT, OFTEN, at_least(field_median(hot, FETCH_LAT) + 1));
	if (ibs_caps.quirks & IBS_ERRATUM_1238)
		test_erratum("1238", "IbsIcMiss is unreliable, and was not judged");
}

static uint64_t page_behind_views;

/* A fetch begins anywhere in its line. */
static struct expected same_line(const struct raw_sample *sample)
{
	const uint64_t line = page_behind_views +
	                      align_down(sample->regs[SAMPLE_ADDRESS] % PAGE_SIZE, CACHE_LINE);

	return (struct expected){line, line + CACHE_LINE - 1, .hex = true};
}

static const struct samples *sample_views(const struct scene *scene)
{
	const struct samples *samples = sample_scene(scene);

	page_behind_views = ram_physical(samples->setting.memory);
	expect_related(samples, FETCH_PHYS_AD, ALWAYS, same_line);
	return samples;
}

static const struct scene loop_4k = {"a loop in a 4K page", LOOP(PAGE_SIZE)};

CHECK(ibs_fetch_tlb, .name = "ibs.fetch.tlb", .needs = has_ibs_fetch,
      .about = "Hits in either TLB and page walks show the right misses, and a refill takes time")
{
	static const struct scene many = {"code in 128 pages", HOPS_OVER(hop_pages, read_pages),
	                                  .parameter = PAGE_SIZE};
	static const struct scene unmapped = {
	        "code after INVLPG", HOPS_OVER(hop_pages, unmap_pages), .parameter = PAGE_SIZE};
	const struct samples *l2 = sample_views(&many), *walk = sample_views(&unmapped);

	expect_clear(sample_views(&loop_4k), MOSTLY, TLB_MISSES | BIT(ITLB_REFILL_LAT));
	expect_set(l2, OFTEN, BIT(L1_TLB_MISS));
	expect_clear(l2, MOSTLY, BIT(L2_TLB_MISS));
	expect_set(walk, OFTEN, TLB_MISSES | BIT(ITLB_REFILL_LAT));
}

CHECK(ibs_fetch_page_size, .name = "ibs.fetch.page-size", .needs = has_ibs_fetch,
      .about = "Code in 4K, 2M and 1G pages shows those sizes, and its physical address")
{
	static const struct scene loop_2m = {"a loop in a 2M page", LOOP(LARGE_PAGE_SIZE)};
	static const struct scene loop_1g = {"a loop in a 1G page", LOOP(HUGE_PAGE_SIZE)};
	const uint64_t large = ibs_caps.quirks & IBS_ERRATUM_1347 ? 2 : 1;

	/* A TLB may hold a 1G page in 2M pieces. Before Zen, the ITLB can hold any page in 4K ones.
	 */
	if (amd_zen_generation(&boot_cpu_model)) {
		expect_field(sample_views(&loop_1g), L1_TLB_PG_SZ, MOSTLY,
		             between(large, large + 1));
		expect_field(sample_views(&loop_2m), L1_TLB_PG_SZ, MOSTLY, exactly(large));
	} else {
		expect_field(sample_views(&loop_2m), L1_TLB_PG_SZ, MOSTLY, at_most(large));
	}
	expect_clear(sample_views(&loop_4k), MOSTLY, BIT(L1_TLB_PG_SZ));
	if (ibs_caps.quirks & IBS_ERRATUM_1347)
		test_erratum("1347", "IbsL1TlbPgSz was judged by its other encoding");
}
