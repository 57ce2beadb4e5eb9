/* Where a record says that its data came from, and how long that took. */
#include <string.h>

#include "lib/stats.h"
#include "tests/checks/pebs/scene.h"
#include "tests/rig/places.h"

#define LEAST_SAMPLES 8
#define UNCACHED_ROUNDS 100       /* a load from the ROM takes microseconds */
#define MOST_L2_CHAIN (384 * KIB) /* above Lion Cove's second L1 */
#define PEER_CHAIN MIB
#define MOST_L1_CYCLES 32
#define LEAST_RAM_CYCLES 48
#define MOST_RAM_CYCLES 8000

/* In eighths of the samples. A prefetcher, or another load that hits, can hide a state. */
#define MOSTLY 6
#define OFTEN 1

enum trait {
	FROM_L1,
	FROM_L2,
	FROM_L3,
	FROM_RAM,
	FROM_DEVICE,
	FROM_OTHER_SOCKET,
	STLB_MISS,
	LOCKED,
	TRAITS
};

#define FLAGS (BIT(STLB_MISS) | BIT(LOCKED))

static const char *const trait_names[TRAITS] = {
        "L1", "L2", "L3", "RAM", "uncached or I/O", "remote", "STLB miss", "locked"};

static bool has_trait(uint64_t data_src, enum trait trait)
{
	const char *source = pebs_source_name(data_src);

	switch (trait) {
	case FROM_RAM:
		return strstr(source, "RAM") || strcmp(source, "past L3") == 0;
	case FROM_DEVICE:
		return FIELD_GET(DATA_SRC_LEVEL, data_src) & (MEM_LEVEL_IO | MEM_LEVEL_UNCACHED);
	case FROM_OTHER_SOCKET:
		return data_src & DATA_SRC_REMOTE;
	case STLB_MISS:
		return FIELD_GET(DATA_SRC_TLB, data_src) & MEM_TLB_MISS;
	case LOCKED:
		return FIELD_GET(DATA_SRC_LOCK, data_src) & MEM_LOCKED;
	default:
		return strcmp(source, trait_names[trait]) == 0;
	}
}

/* Nehalem has no flags, and no document confirms Westmere's. Lion Cove has no code for a device. */
static unsigned known_traits(void)
{
	const enum pebs_sources sources = pebs_caps()->model->sources;

	if (sources == SOURCES_NEHALEM || sources == SOURCES_WESTMERE)
		return MASK(TRAITS - 1, 0) & ~FLAGS;
	return MASK(TRAITS - 1, 0) & ~(sources == SOURCES_LION_COVE ? BIT(FROM_DEVICE) : 0);
}

static void expect_traits(const struct accesses *seen, unsigned eighths, unsigned set,
                          unsigned clear)
{
	for_each_bit(trait, seen->count < LEAST_SAMPLES ? 0 : (set | clear) & known_traits()) {
		const bool wanted = set & BIT(trait);
		unsigned right = 0;

		for (unsigned i = 0; i < seen->count; i++)
			right += has_trait(seen->at[i].data_src, trait) == wanted;
		expect_that(right, at_least((seen->count * eighths + 7) / 8),
		            "of %u samples of %s, the number whose data source %s %s", seen->count,
		            seen->what, wanted ? "says" : "does not say", trait_names[trait]);
	}
}

static size_t l2_bytes(void)
{
	return bits(cpuid(0x80000006, 0).ecx, 31, 16) * KIB;
}

static const struct accesses *sample_loads(struct scene scene)
{
	return sample_accesses(mem_loads(0), scene);
}

static const struct accesses *sample_l1(void)
{
	return sample_loads(
	        (struct scene){"a load of a cached line", SHOW(show_load_8), hot_word()});
}

static const struct accesses *sample_l2(void)
{
	const size_t size = min_u64(l2_bytes() * 3 / 4, MOST_L2_CHAIN);

	return sample_loads((struct scene){"a load from the L2", SHOW(show_chase),
	                                   size ? warm_chain(size) : NULL});
}

static const struct accesses *sample_l3(void)
{
	const size_t size = 2 * l2_bytes();

	return sample_loads((struct scene){"a load from the L3", SHOW(show_chase),
	                                   size && size <= l3_sized() ? warm_chain(size) : NULL});
}

static const struct accesses *sample_ram(const char *what, void *word)
{
	return sample_loads((struct scene){what, SHOW(show_load_flushed), word});
}

static const char *has_sources(void)
{
	if (has_load_latency())
		return has_load_latency();
	return pebs_caps()->model->sources ? NULL
	                                   : "the codes of this core's data sources are not known";
}

static void expect_store_sources(void)
{
	const struct scene hot = {"a store to a cached line", SHOW(show_store_8), hot_word()};
	const struct scene cold = {"a store to a flushed line", SHOW(show_store_flushed),
	                           hot_word()};

	expect_traits(sample_accesses(mem_stores(), hot), MOSTLY, BIT(FROM_L1), FLAGS);
	expect_traits(sample_accesses(mem_stores(), cold), OFTEN, 0, BIT(FROM_L1));
}

static void expect_remote_sources(void)
{
	const struct scene modified = {"a load of a line that another socket modified",
	                               SHOW(show_chase), warm_chain(PEER_CHAIN),
	                               .from_socket = true};

	expect_traits(sample_ram("a load from another socket's memory", far_page()), OFTEN,
	              BIT(FROM_RAM) | BIT(FROM_OTHER_SOCKET), 0);
	expect_traits(sample_loads(modified), OFTEN, BIT(FROM_OTHER_SOCKET), BIT(FROM_RAM));
}

CHECK(pebs_source, .name = "pebs.source", .needs = has_sources,
      .about = "Accesses to each cache, to memory, a device and another socket show as such")
{
	const struct accesses *hot = sample_l1();
	const struct accesses *cold = sample_ram("a load of a flushed line", hot_word());
	const struct scene rom = {"a load from uncached ROM", SHOW(show_load_4), uncached_word(),
	                          .rounds = UNCACHED_ROUNDS};
	const struct scene unmapped = {"a load after INVLPG", SHOW(show_load_unmapped), hot_word()};
	const struct scene locked = {"a locked addition", SHOW(show_locked_add), hot_word()};

	require_that(min_u64(hot->count, cold->count), at_least(LEAST_SAMPLES),
	             "the number of samples of a cached line, or of a flushed one,");
	expect_traits(hot, MOSTLY, BIT(FROM_L1), BIT(FROM_OTHER_SOCKET) | FLAGS);
	expect_traits(sample_l2(), OFTEN, BIT(FROM_L2), FLAGS);
	expect_traits(sample_l3(), OFTEN, BIT(FROM_L3), BIT(FROM_OTHER_SOCKET) | BIT(LOCKED));
	expect_traits(cold, MOSTLY, BIT(FROM_RAM),
	              BIT(LOCKED) | (near_memory_is_local() ? BIT(FROM_OTHER_SOCKET) : 0));
	expect_traits(sample_loads(rom), OFTEN, BIT(FROM_DEVICE), 0);
	expect_traits(sample_loads(unmapped), OFTEN, BIT(STLB_MISS), BIT(LOCKED));
	expect_traits(sample_loads(locked), OFTEN, BIT(LOCKED), BIT(STLB_MISS));
	if (pebs_can_open(mem_stores()))
		expect_store_sources();
	if (cpu_at_distance(DISTANCE_SOCKET) < MAX_CPUS)
		expect_remote_sources();
}

/* Of the samples that came from there. 0 if too few did. */
static uint64_t median_latency(const struct accesses *seen, enum trait source, bool of_instruction)
{
	uint64_t latencies[SCENE_SAMPLES];
	size_t count = 0;

	for (const struct pebs_access *at = seen->at; at < seen->at + seen->count; at++)
		if (has_trait(at->data_src, source))
			latencies[count++] = of_instruction ? at->instruction_latency : at->latency;
	return count >= LEAST_SAMPLES / 2 ? stats_median(latencies, count) : 0;
}

CHECK(pebs_latency, .name = "pebs.latency", .needs = has_sources,
      .about = "A load's latency rises with the distance, and its instruction takes no less")
{
	const struct accesses *levels[] = {sample_l1(), sample_l2(), sample_l3(),
	                                   sample_ram("a load of a flushed line", hot_word())};
	uint64_t nearer = 0;

	for (enum trait level = FROM_L1; level <= FROM_RAM; level++) {
		const uint64_t cycles = median_latency(levels[level], level, false);
		const uint64_t least =
		        max_u64(nearer + 1, level == FROM_RAM ? LEAST_RAM_CYCLES : 0);

		if (!cycles && level != FROM_RAM)
			continue;
		expect_that(cycles,
		            between(least, level == FROM_L1 ? MOST_L1_CYCLES : MOST_RAM_CYCLES),
		            "the median latency of %s", levels[level]->what);
		if (pebs_caps()->model->has_two_latencies)
			expect_that(median_latency(levels[level], level, true),
			            between(cycles * 3 / 4, MOST_RAM_CYCLES),
			            "the median instruction latency of %s", levels[level]->what);
		nearer = cycles;
	}
}
