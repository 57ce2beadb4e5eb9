/* What op samples say about the translation of an address. */
#include "arch/x86/memory/pages.h"
#include "tests/checks/ibs/field.h"

#define MISSES (BIT(DC_L1_TLB_MISS) | BIT(DC_L2_TLB_MISS))
#define MOST_REFILL_CYCLES 8000

static bool through_one_page(const struct scene *scene, struct setting *setting)
{
	if (!make_views(setting, 1, scene->parameter))
		return false;
	setting->address = (void *)setting->views[0];
	return true;
}

/* The views are all of one page, so no TLB can merge their entries. */
static bool through_many_pages(const struct scene *scene, struct setting *setting)
{
	if (!make_views(setting, VIEWS, scene->parameter))
		return false;
	for (unsigned i = 0; i < VIEWS; i++)
		((const void **)setting->memory)[i] =
		        setting->views[(i + 1) % VIEWS] + (i + 1) % VIEWS * sizeof(void *);
	setting->address = (void *)setting->views[0];
	return true;
}

#define ONE_PAGE(name, size) OP_SCENE(name), .set_up = through_one_page, .parameter = (size)
#define MANY_PAGES(size) OP_SCENE(show_chase), .set_up = through_many_pages, .parameter = (size)

static const struct scene hit_4k = {"a load from one 4K page", ONE_PAGE(show_load_8, PAGE_SIZE)};
static const struct scene hit_2m = {"a load from one 2M page",
                                    ONE_PAGE(show_load_8, LARGE_PAGE_SIZE)};
static const struct scene hit_1g = {"a load from one 1G page",
                                    ONE_PAGE(show_load_8, HUGE_PAGE_SIZE)};
static const struct scene many_4k = {"loads from 128 4K pages in turn", MANY_PAGES(PAGE_SIZE)};
static const struct scene many_2m = {"loads from 128 2M pages in turn",
                                     MANY_PAGES(LARGE_PAGE_SIZE)};
static const struct scene many_1g = {"loads from 128 1G pages in turn", MANY_PAGES(HUGE_PAGE_SIZE)};
static const struct scene walk_4k = {"a load after INVLPG",
                                     ONE_PAGE(show_load_unmapped, PAGE_SIZE)};

/* The image is writable, and in 4K pages. */
static bool in_image(const struct scene *scene, struct setting *setting)
{
	static uint64_t word;

	(void)scene;
	setting->address = &word;
	return true;
}

static const struct scene store_4k = {"a store to one 4K page", OP_SCENE(show_store_8),
                                      .set_up = in_image};
static const struct scene store_walk = {"a store after INVLPG", OP_SCENE(show_store_unmapped),
                                        .set_up = in_image};

CHECK(ibs_op_tlb, .name = "ibs.op.tlb", .needs = has_ibs_op,
      .about = "Hits in either TLB and page walks show the right misses, and a walk takes longest")
{
	const struct samples *l2 = sample_load(&many_4k), *walk = sample_load(&walk_4k);

	expect_clear(sample_load(&hit_4k), MOSTLY, MISSES | BIT(TLB_REFILL_LAT));
	expect_clear(sample_store(&hot_store), MOSTLY, MISSES | BIT(TLB_REFILL_LAT));
	expect_set(l2, OFTEN, BIT(DC_L1_TLB_MISS) | BIT(TLB_REFILL_LAT));
	expect_clear(l2, MOSTLY, BIT(DC_L2_TLB_MISS));
	expect_clear(sample_store(&store_4k), MOSTLY, MISSES | BIT(TLB_REFILL_LAT));
	expect_set(sample_store(&store_walk), OFTEN, MISSES);
	expect_set(walk, OFTEN, MISSES);
	expect_field(walk, TLB_REFILL_LAT, OFTEN,
	             between(field_median(l2, TLB_REFILL_LAT) + 1, MOST_REFILL_CYCLES));
	expect_field(walk, DC_PHYS_AD, ALWAYS, exactly_hex(ram_physical(walk->setting.memory)));
}

static struct expected unless_held_as_2m(const struct raw_sample *sample)
{
	const uint64_t data3 = sample->regs[IBS_OP_REG_DATA3];

	return exactly(!(data3 & (data3 & IBS_DATA3_L1_TLB_MISS ? IBS_DATA3_L2_TLB_HIT_2M
	                                                        : IBS_DATA3_L1_TLB_HIT_2M)));
}

CHECK(ibs_op_page_size, .name = "ibs.op.page-size", .needs = has_ibs_op,
      .about = "Loads through 4K, 2M and 1G pages show those sizes, from either TLB")
{
	const uint64_t flags_2m = BIT(DC_L1_TLB_HIT_2M) | BIT(DC_L2_TLB_HIT_2M);
	const uint64_t flags_1g = BIT(DC_L1_TLB_HIT_1G) | BIT(DC_L2_TLB_HIT_1G);
	/* Largest first: a size flag that sticks then shows. */
	const struct samples *huge = sample_load(&hit_1g), *many_huge = sample_load(&many_1g);
	const struct samples *large[] = {sample_load(&hit_2m), sample_load(&many_2m)};
	const struct samples *small[] = {sample_load(&hit_4k), sample_load(&many_4k)};

	/* A TLB may hold a 1G page in 2M pieces. */
	expect_field(huge, DC_PAGE_SIZE, MOSTLY, between(1, 2));
	expect_related(huge, DC_L1_TLB_HIT_1G, MOSTLY, unless_held_as_2m);
	expect_related(many_huge, DC_L2_TLB_HIT_1G, MOSTLY, unless_held_as_2m);
	if (!huge->staged)
		test_observe("1G pages went untested: the CPU lacks them, or no such stretch is "
		             "all RAM");
	else if (field_median(huge, DC_PAGE_SIZE) == 1 || field_median(huge, DC_L1_TLB_HIT_2M))
		test_observe("loads from a 1G page show a 2M TLB entry");
	for (size_t i = 0; i < ARRAY_SIZE(large); i++) {
		expect_field(large[i], DC_PAGE_SIZE, MOSTLY, exactly(1));
		expect_set(large[i], MOSTLY, flags_2m);
		expect_clear(large[i], MOSTLY, flags_1g);
		expect_clear(small[i], MOSTLY, flags_2m | flags_1g | BIT(DC_PAGE_SIZE));
	}
}
