/* Top-down's shares, on code that is built to be bound by one thing. */
#include "pmu/counters/topdown.h"

#include "kernel/known_code.h"
#include "kernel/platform.h"
#include "lib/random.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/event_loops.h"

#define PERCENT (TOPDOWN_WHOLE / 100)
#define SUM_TOLERANCE 5 /* percent: events of different passes do not fit exactly */
#define LINES 4096
#define COIN_WORDS 256
#define JUMPS 2048 /* a line each: more than any L1 cache or op cache holds */
#define JUMP_TO_NEXT_LINE (0xeb | (CACHE_LINE - 2) << 8)
#define RDPMC_METRICS 0x20000000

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

static void *make_jumps(void)
{
	uint16_t *code = test_memory((JUMPS + 1) * CACHE_LINE);

	for (size_t line = 0; line <= JUMPS; line++)
		code[line * CACHE_LINE / 2] = line < JUMPS ? JUMP_TO_NEXT_LINE : RETURN_OPCODE;
	return code;
}

static void jump(void *code)
{
	for (unsigned run = 0; run < 4; run++)
		((void (*)(void))code)();
}

static void branch(void *unused)
{
	(void)unused;
	workload_branches(2000);
}

static void run_microcode(void *unused)
{
	(void)unused;
	loop_iret(500);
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
	return shares;
}

static void expect_share(const struct topdown_shares *shares, enum topdown_metric metric,
                         struct expected percent, const char *name)
{
	if (shares->known & BIT(metric))
		expect_that(shares->of[metric] / PERCENT, percent, "%s for %s, in percent,",
		            topdown_names[metric], name);
}

/* Only the small cores count both parts. Elsewhere one is the rest of the other. */
static void expect_front_end_adds_up(const struct topdown_shares *shares, const char *name)
{
	if (is_intel() && counter_caps()->model->small &&
	    (shares->known & BIT(TOPDOWN_FETCH_BANDWIDTH)))
		expect_that(
		        (shares->of[TOPDOWN_FETCH_LATENCY] + shares->of[TOPDOWN_FETCH_BANDWIDTH]) /
		                PERCENT,
		        within(SUM_TOLERANCE, shares->of[TOPDOWN_FRONTEND] / PERCENT),
		        "fetch_latency + fetch_bandwidth for %s, in percent,", name);
}

CHECK(topdown_shares, .name = "pmc.topdown.shares", .needs = has_topdown,
      .about = "Top-down's shares add up, and show what bounds code that was built for it")
{
	uint64_t seed = 1;
	const struct topdown_shares misses = shares_of("loads from RAM", miss, make_chain());
	const struct topdown_shares coins = shares_of("random branches", toss_coins, &seed);
	const struct topdown_shares sums = shares_of("dependent additions", add, NULL);
	const struct topdown_shares jumps =
	        shares_of("jumps from line to line", jump, make_jumps());
	const struct topdown_shares branches = shares_of("taken branches", branch, NULL);

	expect_front_end_adds_up(&jumps, "jumps from line to line");
	expect_front_end_adds_up(&branches, "taken branches");
	expect_share(&jumps, TOPDOWN_FRONTEND, at_least(40), "jumps from line to line");
	expect_share(&jumps, TOPDOWN_FETCH_LATENCY, at_least(15), "jumps from line to line");
	expect_share(&misses, TOPDOWN_BACKEND, at_least(50), "loads from RAM");
	expect_share(&misses, TOPDOWN_MEMORY, at_least(30), "loads from RAM");
	expect_share(&coins, TOPDOWN_BAD_SPECULATION, at_least(20), "random branches");
	expect_share(&coins, TOPDOWN_BRANCH_MISPREDICTS, at_least(15), "random branches");
	expect_share(&sums, TOPDOWN_BACKEND, at_least(40), "dependent additions");
	expect_share(&sums, TOPDOWN_BAD_SPECULATION, at_most(10), "dependent additions");
	expect_share(&sums, TOPDOWN_MEMORY, at_most(10), "dependent additions");
	expect_share(&sums, TOPDOWN_FRONTEND, at_most(25), "dependent additions");
	expect_share(&sums, TOPDOWN_RETIRING, between(5, 40), "dependent additions");
	expect_share(&sums, TOPDOWN_HEAVY_OPERATIONS, at_most(3), "dependent additions");
	/* Skylake has no event for heavy operations, and its formula only estimates them. */
	if ((sums.known & BIT(TOPDOWN_HEAVY_OPERATIONS)) &&
	    (!is_intel() || topdown_has_metrics())) {
		const struct topdown_shares irets = shares_of("IRETs", run_microcode, NULL);

		expect_that(100 * irets.of[TOPDOWN_HEAVY_OPERATIONS] /
		                    (irets.of[TOPDOWN_RETIRING] ?: 1),
		            at_least(5), "heavy_operations for IRETs, in percent of retiring,");
	}
}

static const char *has_metrics(void)
{
	const bool promised = topdown_claims_metrics() && platform_owes_its_pmu();

	if (has_counters() || promised || topdown_has_metrics())
		return has_counters();
	return "this core has no IA32_PERF_METRICS";
}

static uint64_t metrics_of_a_loop(bool enabled)
{
	topdown_start_metrics();
	counter_write_select(SLOTS_COUNTER, SELECT_KERNEL | SELECT_ENABLE);
	counters_enable(BIT(SLOTS_COUNTER) | (enabled ? GLOBAL_CONTROL_METRICS : 0));
	toss_coins(&(uint64_t){1});
	counters_enable(0);
	return rdmsr(MSR_PERF_METRICS);
}

static uint64_t byte_of(uint64_t metrics, unsigned index)
{
	return (uint8_t)(metrics >> 8 * index);
}

/* Tolerance: each byte is rounded, when it is read and again when it is written back. */
CHECK(topdown_metrics, .name = "pmc.topdown.metrics", .needs = has_metrics,
      .about = "IA32_PERF_METRICS counts only while enabled, adds up, and can be restored")
{
	REQUIRE(topdown_has_metrics(),
	        "this core should have IA32_PERF_METRICS (MSR %#x), but a read of it faults",
	        MSR_PERF_METRICS);
	expect_that(byte_of(metrics_of_a_loop(false), TOPDOWN_RETIRING), exactly(0),
	            "IA32_PERF_METRICS[7:0], with IA32_PERF_GLOBAL_CTRL.EN_PERF_METRICS clear,");

	const uint64_t metrics = metrics_of_a_loop(true), slots = value_of(SLOTS_COUNTER);
	uint64_t by_rdpmc = 0, sum = 0;

	for (unsigned i = 0; i < TOPDOWN_PARENTS; i++)
		sum += byte_of(metrics, i);
	expect_that(sum, within(16, UINT8_MAX),
	            "the sum of the first four bytes of IA32_PERF_METRICS");
	if (EXPECT(rdpmc_guarded(RDPMC_METRICS, &by_rdpmc), "RDPMC %#x faults", RDPMC_METRICS))
		expect_that(by_rdpmc, exactly_hex(metrics), "IA32_PERF_METRICS, by RDPMC,");
	topdown_start_metrics();
	set_value(SLOTS_COUNTER, slots);
	wrmsr(MSR_PERF_METRICS, metrics);
	for (unsigned i = 0; i < TOPDOWN_BYTES; i++)
		expect_that(byte_of(rdmsr(MSR_PERF_METRICS), i), within(2, byte_of(metrics, i)),
		            "byte %u of IA32_PERF_METRICS, written back after its slots,", i);
}
