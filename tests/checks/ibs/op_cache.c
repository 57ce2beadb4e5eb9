/* What op samples say about where data came from, and how long it took. */
#include "tests/checks/ibs/field.h"

#define L2_SIZED (96 * KIB) /* above any L1 */
#define PEER_SIZED MIB      /* so that no prefetcher finds the next line near the last */

/* No DRAM answers sooner, at any core clock; nor any L2 later. */
#define LEAST_DRAM_CYCLES 48
#define MOST_DRAM_CYCLES 8000
#define MOST_L2_CYCLES 128

/* DataSrc */
#define SOURCE_L3 1
#define SOURCE_NEAR_CACHE 2 /* before Zen 4, any cache of this node */
#define SOURCE_DRAM 3
#define SOURCE_EARLY_FAR_CACHE 4
#define SOURCE_FAR_CACHE 5

static bool link_chain(struct setting *setting, size_t size)
{
	setting->address = size ? warm_chain(size) : NULL;
	return size;
}

static bool fill_l2(const struct scene *scene, struct setting *setting)
{
	return link_chain(setting, scene->parameter);
}

static bool fill_l3(const struct scene *scene, struct setting *setting)
{
	(void)scene;
	return link_chain(setting, l3_sized());
}

static bool share_chain(const struct scene *scene, struct setting *setting)
{
	setting->peer = cpu_at_distance(scene->parameter);
	return setting->peer < MAX_CPUS && link_chain(setting, PEER_SIZED);
}

static void let_peer_write(struct setting *setting)
{
	let_write_links(setting->peer, setting->address, SCENE_TURNS);
}

static bool borrow_far_page(const struct scene *scene, struct setting *setting)
{
	(void)scene;
	setting->address = far_page();
	return setting->address;
}

const struct scene l2_load = {"a load from the L2", OP_SCENE(show_chase), .set_up = fill_l2,
                              .parameter = L2_SIZED};
const struct scene l3_load = {"a load from the L3", OP_SCENE(show_chase), .set_up = fill_l3};
const struct scene dram_load = {"a load of a flushed line", OP_SCENE(show_load_flushed)};
const struct scene dram_store = {"a store to a flushed line", OP_SCENE(show_store_flushed)};

static const struct scene l2_store = {"a store to a line in the L2", OP_SCENE(show_store_along),
                                      .set_up = fill_l2, .parameter = L2_SIZED};

#define PEER_LOAD(distance)                                                     \
	OP_SCENE(show_chase), .set_up = share_chain, .prepare = let_peer_write, \
	                      .parameter = (distance)

static const struct scene near_peer_load = {"a load of a line that another CCX modified",
                                            PEER_LOAD(DISTANCE_PACKAGE)};
static const struct scene far_peer_load = {"a load of a line that another socket modified",
                                           PEER_LOAD(DISTANCE_SOCKET)};
static const struct scene far_dram_load = {"a load from another socket's memory",
                                           OP_SCENE(show_load_flushed), .set_up = borrow_far_page};

static void expect_source(const struct samples *samples, enum share share, struct expected source)
{
	expect_set(samples, share, BIT(DC_MISS) | BIT(L2_MISS));
	expect_field(samples, DATA_SRC, share, source);
	expect_clear(samples, share, BIT(DATA_SRC_HI));
}

CHECK(ibs_op_data_source, .name = "ibs.op.data-source", .needs = has_ibs_op,
      .about = "Accesses to the L1, the L2, the L3 and memory show the right misses and DataSrc")
{
	const uint64_t misses =
	        BIT(DC_MISS) | BIT(L2_MISS) | BIT(DC_MISS_NO_MAB_ALLOC) | BIT(OPEN_MEM_REQS);
	const uint64_t remote = BIT(RMT_NODE) | BIT(RMT_SOCKET);
	const struct samples *samples;

	expect_clear(sample_load(&hot_load), MOSTLY, misses);
	expect_clear(sample_store(&hot_store), MOSTLY, misses);

	samples = sample_load(&l2_load);
	expect_set(samples, OFTEN, BIT(DC_MISS));
	expect_clear(samples, MOSTLY, BIT(L2_MISS));

	expect_clear(sample_store(&l2_store), OFTEN, BIT(L2_MISS));

	/* Before Zen, the L3 is source 1, and from then until Zen 4 it is 2. */
	samples = sample_load(&l3_load);
	expect_source(samples, OFTEN,
	              between(SOURCE_L3, ibs_has(IBS_CAP_ZEN4) ? SOURCE_L3 : SOURCE_NEAR_CACHE));
	expect_clear(samples, OFTEN, remote);

	samples = sample_load(&dram_load);
	expect_source(samples, MOSTLY, exactly(SOURCE_DRAM));
	expect_set(samples, OFTEN, BIT(OPEN_MEM_REQS));
	expect_clear(samples, OFTEN, BIT(DC_MISS_NO_MAB_ALLOC));
	if (near_memory_is_local())
		expect_clear(samples, MOSTLY, remote);

	expect_set(sample_store(&dram_store), OFTEN, BIT(DC_MISS) | BIT(L2_MISS));
}

CHECK(ibs_op_remote, .name = "ibs.op.remote", .needs = has_ibs_op,
      .about =
              "Loads from another CCX's cache, and another socket's cache and memory, show as such")
{
	const uint64_t remote = BIT(RMT_NODE) | BIT(RMT_SOCKET);
	const struct samples *near = sample_load(&near_peer_load);
	const struct samples *far = sample_load(&far_peer_load);
	const struct samples *dram = sample_load(&far_dram_load);

	if (!near->staged && !far->staged)
		test_skip("needs a CPU with another L3, in this node or in another socket");
	expect_source(near, OFTEN, exactly(SOURCE_NEAR_CACHE));
	expect_clear(near, OFTEN, remote | BIT(CACHE_HIT_ST));
	/* Before Zen, a cache is source 2 wherever it is. */
	if (ibs_has(IBS_CAP_ZEN4))
		expect_source(far, OFTEN, exactly(SOURCE_FAR_CACHE));
	else if (amd_zen_generation(&boot_cpu_model))
		expect_source(far, OFTEN, exactly(SOURCE_EARLY_FAR_CACHE));
	expect_set(far, OFTEN, remote);
	expect_source(dram, MOSTLY, exactly(SOURCE_DRAM));
	expect_set(dram, MOSTLY, remote);
	if (dram->staged && near_memory_is_local())
		expect_field(dram, DC_MISS_LAT, MOSTLY,
		             at_least(field_median(sample_load(&dram_load), DC_MISS_LAT) + 1));
}

static struct expected up_to_tag_to_retire(const struct raw_sample *sample)
{
	return at_most(FIELD_GET(IBS_DATA_TAG_TO_RETIRE, sample->regs[IBS_OP_REG_DATA]));
}

static struct expected up_to_half_tag_to_retire(const struct raw_sample *sample)
{
	return at_most(up_to_tag_to_retire(sample).most / 2);
}

/* A count of cycles that is even in every sample has lost its lowest bit, or stands one too high.
 */
static void expect_odd_counts(const struct samples *const *scenes, enum field field)
{
	unsigned total = 0, odd = 0;
	uint64_t value;

	for (; *scenes; scenes++)
		for (unsigned i = 0; i < (*scenes)->count; i++)
			if (field_value(&(*scenes)->all[i], field, &value) && value) {
				total++;
				odd += value & 1;
			}
	if (total >= 2 * SCENE_SAMPLES)
		expect_that(odd, at_least(1), "of %u samples, the number with an odd %s", total,
		            field_name(field));
}

CHECK(ibs_op_latencies, .name = "ibs.op.latencies", .needs = has_ibs_op,
      .about = "Miss latency rises with the distance, and lies within the time from tag to retire")
{
	static const struct scene waiting_add = {"an addition behind a miss",
	                                         OP_SCENE(show_add_after_miss)};
	const struct samples *add = sample_scene(&plain_add), *l2 = sample_load(&l2_load);
	const struct samples *l3 = sample_load(&l3_load), *dram = sample_load(&dram_load);
	const struct samples *waiting = sample_scene(&waiting_add);
	const struct samples *const all[] = {add, waiting, l2, l3, dram, NULL};

	expect_odd_counts(all, TAG_TO_RET);
	expect_odd_counts(all, COMP_TO_RET);
	expect_field(add, TAG_TO_RET, MOSTLY, between(1, MOST_DRAM_CYCLES));
	expect_related(add, COMP_TO_RET, MOSTLY, up_to_tag_to_retire);
	expect_set(waiting, OFTEN, BIT(COMP_TO_RET));

	expect_field(l2, DC_MISS_LAT, OFTEN, between(1, MOST_L2_CYCLES));
	expect_field(l3, DC_MISS_LAT, OFTEN, at_least(field_median(l2, DC_MISS_LAT) + 1));
	expect_field(dram, DC_MISS_LAT, MOSTLY, between(LEAST_DRAM_CYCLES, MOST_DRAM_CYCLES));
	expect_field(dram, DC_MISS_LAT, OFTEN, at_least(field_median(l3, DC_MISS_LAT) + 1));

	/* The fence before it has retired, so nearly all of its time is the wait for its data. */
	expect_related(dram, DC_MISS_LAT, MOSTLY, up_to_tag_to_retire);
	expect_related(dram, COMP_TO_RET, OFTEN, up_to_half_tag_to_retire);
	expect_field(dram, TAG_TO_RET, OFTEN, at_least(field_median(add, TAG_TO_RET) + 1));
}

CHECK(ibs_op_prefetch, .name = "ibs.op.prefetch", .needs = has_ibs_op,
      .about = "A software prefetch is marked as one, and a load of the same flushed line is not")
{
	static const struct scene prefetch = {"a prefetch of a flushed line",
	                                      OP_SCENE(show_prefetch_flushed)};

	if (ibs_caps.quirks & IBS_QUIRK_SHORT_DATA3)
		test_skip("IbsOpData3 marks prefetches only from family 15h model 30h");
	const struct samples *samples = sample_scene(&prefetch);

	expect_set(samples, OFTEN, BIT(SW_PF));
	expect_clear(samples, ALWAYS, BIT(ST_OP));
	expect_clear(sample_load(&dram_load), ALWAYS, BIT(SW_PF));
	if (ibs_caps.quirks & IBS_ERRATUM_1293)
		test_erratum("1293", "the L2 miss flag and data source of prefetches are ignored");
}
