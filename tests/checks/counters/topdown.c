/* Top-down's shares, on code that is built to be bound by one thing. */
#include "pmu/counters/topdown.h"

#include "kernel/known_code.h"
#include "kernel/test.h"
#include "lib/random.h"

#define PERCENT (TOPDOWN_WHOLE / 100)
#define SUM_TOLERANCE 5 /* percent: events of different passes do not fit exactly */
#define BYTES_TOLERANCE 4
#define LINES 4096
#define COIN_WORDS 256

/* Each load is of a line that the last pass flushed, and gives the address of the next. */
static void miss(void *first)
{
	void **line = first;

	do {
		void **next = *line;

		cache_flush_line(line);
		line = next;
	} while (line != first);
}

/* The step between lines is no stride that a prefetcher follows. */
static void *make_chain(void)
{
	char *lines = test_memory(LINES * CACHE_LINE);

	for (size_t i = 0; i < LINES; i++)
		*(void **)(lines + i * CACHE_LINE) = lines + (i * 517 + 1) % LINES * CACHE_LINE;
	return lines;
}

/* A branch on each bit of numbers that never repeat. */
static void toss_coins(void *seed)
{
	for (unsigned word = 0; word < COIN_WORDS; word++) {
		uint64_t coins = random_next(seed), left = 64;

		asm volatile("1: shr %0; jc 2f; nop; 2: sub $1, %1; jnz 1b"
		             : "+r"(coins), "+r"(left)
		             :
		             : "cc");
	}
}

static void add(void *unused)
{
	(void)unused;
	workload_sled(20);
}

static const char *has_topdown(void)
{
	static struct error error;
	struct topdown topdown;

	return topdown_begin(&topdown, &error) ? NULL : error.text;
}

static struct topdown_shares shares_of(const char *name, void (*work)(void *), void *context)
{
	struct topdown topdown;
	struct error error;
	int64_t sum = 0;

	work(context);
	if (!topdown_begin(&topdown, &error) || !topdown_round(&topdown, work, context, &error))
		test_skip("an event that the test needs was refused: %s", error.text);

	const struct topdown_shares shares = topdown_result(&topdown);

	for (enum topdown_metric metric = 0; metric < TOPDOWN_METRICS; metric++)
		sum += topdown_level(metric) == 1 ? shares.of[metric] : 0;
	expect_that((sum + PERCENT / 2) / PERCENT, within(SUM_TOLERANCE, 100),
	            "the sum of level 1 for %s, in percent,", name);
	if (!topdown.design->width)
		expect_if(false, topdown.byte_sum, within(BYTES_TOLERANCE, UINT8_MAX),
		          "the sum of the first four bytes of IA32_PERF_METRICS");
	return shares;
}

static void expect_share(const struct topdown_shares *shares, enum topdown_metric metric,
                         struct expected percent, const char *name)
{
	if (shares->known & BIT(metric))
		expect_that(shares->of[metric] / PERCENT, percent, "%s for %s, in percent,",
		            topdown_names[metric], name);
}

CHECK(topdown_shares, .name = "pmc.topdown.shares", .needs = has_topdown,
      .about = "Top-down's shares add up, and show what bounds code that was built for it")
{
	uint64_t seed = 1;
	const struct topdown_shares misses = shares_of("loads from RAM", miss, make_chain());
	const struct topdown_shares coins = shares_of("random branches", toss_coins, &seed);
	const struct topdown_shares sums = shares_of("dependent additions", add, NULL);

	expect_share(&misses, TOPDOWN_BACKEND, at_least(50), "loads from RAM");
	expect_share(&misses, TOPDOWN_MEMORY, at_least(30), "loads from RAM");
	expect_share(&coins, TOPDOWN_BAD_SPECULATION, at_least(20), "random branches");
	expect_share(&coins, TOPDOWN_BRANCH_MISPREDICTS, at_least(15), "random branches");
	expect_share(&sums, TOPDOWN_BACKEND, at_least(40), "dependent additions");
	expect_share(&sums, TOPDOWN_BAD_SPECULATION, at_most(10), "dependent additions");
	expect_share(&sums, TOPDOWN_MEMORY, at_most(10), "dependent additions");
}
