/* What the optional groups of a record hold: XMM registers, branches and counters. */
#include "arch/x86/cpu/simd.h"
#include "pmu/counters/topdown.h"
#include "tests/checks/branch/match.h"
#include "tests/rig/pebs_records.h"

#define PERIOD 1009
#define LONG_PERIOD 10007
#define PERIODS 8
#define BRANCHES_IN_TURN (8 * CHAIN_ROUNDS + 1)
#define FXSAVE_XMM 20 /* in qwords */
#define XSTATE_SSE BIT(1)
#define SNAPSHOT_HEADER_QWORDS 2
#define SNAPSHOT_HAS_METRICS 3

static struct event *open_with(uint64_t groups, uint64_t period)
{
	struct event_attr attr = pebs_loop_attr(period);

	attr.record_groups = groups;
	return open_here(attr);
}

static const char *has_xmm_group(void)
{
	return has_pebs_group(PEBS_GROUP_XMM);
}

CHECK(pebs_xmm, .name = "pebs.xmm", .needs = has_xmm_group,
      .about = "A record holds both halves of all 16 XMM registers")
{
	uint64_t(*state)[64] = test_memory(sizeof(*state));

	simd_reset();
	asm volatile("fxsave64 %0" : "=m"(*state));
	for (unsigned i = 0; i < XMM_QWORDS; i++)
		(*state)[FXSAVE_XMM + i] = PEBS_LOOP_PATTERN * (i + 1);
	asm volatile("fxrstor64 %0" : : "m"(*state));

	const struct pebs_record *record =
	        pebs_record_loop(open_with(PEBS_GROUP_XMM, PERIOD), PERIODS)->at;

	simd_reset();
	REQUIRE(record->xmm, "a record lacks the group of XMM registers that was asked for");
	if (pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL)
		expect_that(FIELD_GET(XSTATE_SSE, *(record->xmm - ARCH_VECTOR_HEADER_QWORDS)),
		            exactly(1), "the SSE bit of a record's XSTATE_BV");
	for (unsigned i = 0; i < XMM_QWORDS; i++)
		require_that(record->xmm[i], exactly_hex((*state)[FXSAVE_XMM + i]),
		             "the %s half of a record's XMM%u", i % 2 ? "upper" : "lower", i / 2);
}

static bool holds_the_chain(const struct pebs_record *record, unsigned asked, struct error *error)
{
	const struct path_match match = {.path = &lbr_chain_path, .anywhere = true, .least = asked};
	struct branch_records records = {0};
	struct branch_stack stack;

	if (record->branch_count != asked)
		return refuse(error, "it has %zu entries", record->branch_count);
	for (unsigned age = 0; age < asked; age++) {
		const uint64_t *entry = record->branches + BRANCH_QWORDS * age;

		branch_records_add(branch_caps(), &records,
		                   (struct branch_record){entry[0], entry[1], entry[2]});
	}
	branch_stack_decode(branch_caps(), &records, &stack);
	return path_matches(&match, &stack, error);
}

/* Tolerance: a quarter of the records may hold other code, such as an interrupt's. */
static void expect_branches(unsigned asked)
{
	struct event *event = open_with(
	        PEBS_GROUP_BRANCHES | FIELD_PUT(PEBS_BRANCHES_LESS_ONE, asked - 1), PERIOD);
	struct error error = {0};
	size_t right = 0;

	event_start(event);
	branch_resume();

	const uint64_t control = rdmsr(branch_switch_msr());

	lbr_chain((PERIODS * PERIOD + PERIOD / 2) / BRANCHES_IN_TURN);
	branch_pause();
	event_stop(event);

	const struct pebs_records *records = pebs_records_drained();

	for (size_t i = 0; i < records->count; i++)
		right += holds_the_chain(&records->at[i], asked, &error);
	REQUIRE(4 * right >= 3 * records->count,
	        "only %zu of %zu records hold the last %u branches: %s", right, records->count,
	        asked, error.text);
	if (pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL)
		expect_that(records->at[0].branches[ARCH_LBR_CTL - ARCH_BRANCH_HEADER_QWORDS],
		            exactly_hex(control), "a record's copy of IA32_LBR_CTL");
	event_close(event);
}

static const char *has_branch_group(void)
{
	return has_pebs_group(PEBS_GROUP_BRANCHES) ?: has_running_branch_records();
}

CHECK(pebs_branches, .name = "pebs.branches", .needs = has_branch_group,
      .about = "A record holds the last 8, 16 or all branches of a known chain, newest first")
{
	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_branches(8);
	expect_branches(min_u64(16, branch_caps()->depth));
	expect_branches(branch_caps()->depth);
}

/* The driver has no use for snapshots, so they are asked for behind its back. */
static void ask_for_snapshots(const struct event *event, uint64_t counters, bool metrics)
{
	const uint32_t cfg_c = pebs_cfg_c_msr(counter_of(event)->number);

	if (pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL) {
		for_each_bit(number, counters)
			wrmsr(pebs_cfg_c_msr(number), ARCH_MAY_SNAPSHOT);
		wrmsr(cfg_c, rdmsr(cfg_c) | (ARCH_SNAPSHOTS & ~(metrics ? 0 : ARCH_METRICS)));
	} else {
		wrmsr(MSR_PEBS_DATA_CFG,
		      rdmsr(MSR_PEBS_DATA_CFG) |
		              (PEBS_GROUP_COUNTERS & ~(metrics ? 0 : PEBS_GROUP_METRICS)) |
		              FIELD_PUT(PEBS_SNAPSHOT_GENERAL, counters) |
		              FIELD_PUT(PEBS_SNAPSHOT_FIXED, counters >> FIRST_FIXED_COUNTER));
	}
}

static uint64_t snapshot_value(const struct pebs_record *record, unsigned index)
{
	return record->snapshot[SNAPSHOT_HEADER_QWORDS + index];
}

static unsigned add_counter(struct event *leader, uint64_t config, uint64_t counters)
{
	const struct event_attr attr = {
	        .type = EVENT_TYPE_RAW, .config = config, .counters = counters};
	struct event *event = open_or_skip(&attr, leader);

	counter_pin(event);
	return counter_of(event)->number;
}

static void expect_snapshots(unsigned general, bool metrics)
{
	struct event *event = open_with(PEBS_GROUP_REGISTERS, LONG_PERIOD);
	const uint64_t counters = BIT(add_counter(event, 0xc4, BIT(general))) |
	                          BIT(add_counter(event, 0xc0, FIXED_COUNTERS));
	const unsigned values = metrics ? 4 : 2;

	if (metrics) {
		add_counter(event, SLOTS_EVENT, 0);
		topdown_start_metrics();
	}
	event_start(event);

	const uint64_t running = counters_enabled();

	counters_enable(0);
	ask_for_snapshots(event, counters, metrics);
	counters_enable(running);
	pebs_loop(PERIODS * LONG_PERIOD + LONG_PERIOD / 2);
	event_stop(event);

	const struct pebs_records *records = pebs_records_drained();

	for (const struct pebs_record *record = records->at; record < records->at + records->count;
	     record++) {
		require_that(record->snapshot_qwords, exactly(SNAPSHOT_HEADER_QWORDS + values),
		             "the size, in qwords, of a record's snapshot of %u values", values);
		require_that(record->snapshot[0], exactly_hex(counters),
		             "the counters that a record's snapshot names");
		require_that((uint32_t)record->snapshot[1],
		             exactly(metrics ? SNAPSHOT_HAS_METRICS : 0),
		             "the field that says whether a record's snapshot has metrics");
	}
	expect_that(pebs_median_step(records, snapshot_value, 0),
	            within(LONG_PERIOD / 50, LONG_PERIOD),
	            "the rise of a general counter of branches from one snapshot to the next");
	expect_that(
	        pebs_median_step(records, snapshot_value, 1) / PEBS_LOOP_INSTRUCTIONS,
	        within(LONG_PERIOD / 50, LONG_PERIOD),
	        "the rise of IA32_FIXED_CTR0 from one snapshot to the next, in turns of a loop,");
	if (metrics) {
		expect_that(pebs_median_step(records, snapshot_value, 2),
		            at_least(PEBS_LOOP_INSTRUCTIONS * LONG_PERIOD / 2),
		            "the rise of the slots from one snapshot to the next");
		expect_that((uint8_t)snapshot_value(records->at, 3), at_least(1),
		            "the retiring share in a snapshot of IA32_PERF_METRICS");
	}
	event_close(event);
}

static const char *has_snapshots(void)
{
	if (has_pebs() || pebs_snapshot_bits())
		return has_pebs_group(PEBS_GROUP_REGISTERS);
	return "PEBS records hold counters only from format 6";
}

CHECK(pebs_snapshots, .name = "pebs.snapshots", .needs = has_snapshots,
      .about = "A record holds the chosen counters, to within 2% of a period, and the metrics")
{
	const uint64_t general = this_counter_unit()->usable & GENERAL_COUNTERS;

	for_each_bit(number, general)
		expect_snapshots(number, false);
	if (pebs_snapshot_bits() & (PEBS_GROUP_METRICS | ARCH_METRICS) && topdown_has_metrics())
		expect_snapshots(__builtin_ctzll(general), true);
}
