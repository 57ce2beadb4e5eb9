/* The op engine's periods and totals. It stands still from a sample until it is re-armed. */
#include <inttypes.h>

#include "kernel/known_code.h"
#include "lib/stats.h"
#include "tests/checks/ibs/cycles.h"
#include "tests/checks/ibs/shot.h"
#include "tests/rig/event_loops.h"
#include "tests/rig/register_bits.h"
#include "tests/rig/show_code.h"

#define PERIOD 20000
#define INTERVALS 9
#define TRIES 3
#define LONG_SPIN_TURNS 10000
#define MULTIPLY_TURNS 2000
#define EVENT_TAGGED_OPS 0x1000000cf /* PMCx1CF, in a select's layout */

/* A tag on the wrong path past a loop's end costs a whole period, so this step has few ends. */
static void long_spin(void *context)
{
	(void)context;
	workload_spin(LONG_SPIN_TURNS);
}

/* The median, which an SMI does not move. */
static uint64_t cycles_between_samples(struct event *cycles, uint64_t period)
{
	const uint64_t cycles_before = event_read(cycles);
	const uint64_t began = tsc_now();
	const struct ibs_run run = ibs_take_samples(ibs_op_attr(period), spin_work, INTERVALS + 1);
	const uint64_t ticks = tsc_now() - began;
	const uint64_t counted = event_read(cycles) - cycles_before;
	uint64_t intervals[INTERVALS];

	for (int i = 0; i < INTERVALS; i++) {
		const uint64_t earlier = ring_peek(&run.event->ring)->tsc;

		ring_release(&run.event->ring);
		intervals[i] = ring_peek(&run.event->ring)->tsc - earlier;
	}
	event_close(run.event);
	return scale_u64(stats_median(intervals, INTERVALS), counted, ticks);
}

CHECK(ibs_op_period, .name = "ibs.op.period", .needs = has_ibs_op_and_cycles,
      .about = "Samples come one period apart, by a core counter, within 10%")
{
	struct event *cycles = start_cycle_counter();
	uint64_t cycles_per_period = 0;

	/* The handler's time drops out of the difference. A change of clock can spoil one try. */
	for (int try = 0; try < TRIES && distance_u64(cycles_per_period, PERIOD) > PERIOD / 10;
	     try++)
		cycles_per_period = (cycles_between_samples(cycles, 3 * PERIOD) -
		                     cycles_between_samples(cycles, PERIOD)) /
		                    2;
	expect_that(cycles_per_period, within(PERIOD / 10, PERIOD),
	            "the number of core cycles that an IbsOpMaxCnt of %d lasts", PERIOD);
}

CHECK(ibs_op_total, .name = "ibs.op.total", .needs = has_ibs_op,
      .about = "Each period gives one NMI and one sample, and the total is their sum")
{
	const uint64_t period = 4096;
	const struct ibs_run run = ibs_take_samples(ibs_op_attr(period), spin_work, 64);

	expect_total(run.event, run.samples);
	expect_that(run.nmis.sample, exactly(run.samples),
	            "the number of NMIs that found IbsOpVal set");
	expect_no_unknown_nmis(run.nmis);
}

static const char *has_readable_count(void)
{
	return has_ibs_op_with(IBS_CAP_OP_COUNT) ?: has_ibs_op_and_cycles();
}

/* Whether or not a branch fuses, a turn of one of the two loops is an odd number of ops. */
static void check_low_count_bits(void)
{
	struct bit_tally tally = {0};

	mask_ibs_interrupt();
	for (uint64_t turns = 2; turns < 256; turns++) {
		struct raw_sample sample;

		arm(&(struct arming){&raw_op, IBS_FETCH_MAX_PERIOD,
		                     .control = count_ops_if_possible()});
		(turns % 2 ? loop_load : workload_spin)(turns / 2);
		disarm(&raw_op, &sample);
		tally_bits(&tally, FIELD_GET(IBS_OP_COUNT_NARROW, sample.regs[SAMPLE_CONTROL]));
	}
	expect_bits_vary(&tally, MASK(6, 0), "IbsOpCtl.IbsOpCurCnt");
}

CHECK(ibs_op_partial_count, .name = "ibs.op.count", .needs = has_readable_count,
      .about = "The count within a period follows a core counter within 10%, across a stop")
{
	struct event *cycles = start_cycle_counter();
	uint64_t core_cycles = 0;
	uint64_t ibs_cycles = 0;

	for (int try = 0; try < TRIES && distance_u64(ibs_cycles, core_cycles) >= core_cycles / 10;
	     try++) {
		struct event *event = open_here(ibs_op_attr(0xffff0));
		const uint64_t before = event_read(cycles);

		for (int part = 0; part < 2; part++) {
			event_start(event);
			workload_spin(75000);
			event_stop(event);
		}
		core_cycles = event_read(cycles) - before;
		ibs_cycles = event_read(event);
		event_close(event);
	}
	expect_that(ibs_cycles, within(core_cycles / 10, core_cycles),
	            "the sum of IbsOpCtl.IbsOpCurCnt at two stops, %" PRIu64 " core cycles in all,",
	            core_cycles);
	check_low_count_bits();
}

/* One sample, armed in this many pieces, and the period by a core counter. */
static void check_one_period(uint64_t period, uint64_t pieces)
{
	struct event *cycles = start_cycle_counter();
	uint64_t core_cycles = 0;

	for (int try = 0; try < TRIES && distance_u64(core_cycles, period) > period / 10; try++) {
		const uint64_t before = event_read(cycles);
		const struct ibs_run run =
		        ibs_take_samples(ibs_op_attr(period), (struct work){long_spin}, 1);

		core_cycles = event_read(cycles) - before;
		expect_that(run.samples, exactly(1),
		            "the number of samples in a period of %#" PRIx64, period);
		/* The short piece that begins the next period can end before the stop. */
		expect_that(run.nmis.sample, between(pieces, 2 * pieces - 1),
		            "the number of NMIs in a period of %#" PRIx64, period);
		expect_that(event_read(run.event), between(period, period + period / 10),
		            "the total of ibs_op after one period");
		event_close(run.event);
	}
	expect_that(core_cycles, within(period / 10, period),
	            "the number of core cycles that a period of %#" PRIx64 " in IbsOpMaxCnt lasts",
	            period);
}

static const char *has_wide_count(void)
{
	return has_ibs_op_with(IBS_CAP_WIDE_COUNT) ?: has_ibs_op_and_cycles();
}

CHECK(ibs_op_wide_period, .name = "ibs.op.wide-period", .needs = has_wide_count,
      .about = "A period above 20 bits takes one NMI, and lasts as long as it says within 10%")
{
	check_one_period(0x123450, 1);
}

CHECK(ibs_op_long_period, .name = "ibs.op.long-period", .needs = has_ibs_op_and_cycles,
      .about = "A period wider than the hardware counter gives one sample per period")
{
	check_one_period(ibs_caps.op_max_period + IBS_PERIOD_STEP, 2);
}

static const char *counts_ops(void)
{
	return has_ibs_op_with(IBS_CAP_COUNT_OPS) ?: has_ibs_op_with(IBS_CAP_OP_COUNT);
}

/* The least of a few runs, which leaves interrupts and SMIs out. */
static uint64_t count_multiplications(uint64_t mode)
{
	uint64_t least = UINT64_MAX;

	for (int try = 0; try < COUNTING_RUNS; try++) {
		struct raw_sample sample;

		arm(&(struct arming){&raw_op, IBS_FETCH_MAX_PERIOD, .control = mode});
		show_multiply(MULTIPLY_TURNS);
		disarm(&raw_op, &sample);
		least = min_u64(least, FIELD_GET(IBS_OP_COUNT_NARROW, sample.regs[SAMPLE_CONTROL]));
	}
	return least;
}

CHECK(ibs_op_count_ops, .name = "ibs.op.count-ops", .needs = counts_ops,
      .about = "With CntCtl the engine counts a slow loop's ops, and without it their cycles")
{
	const uint64_t multiplications = 16 * MULTIPLY_TURNS;

	mask_ibs_interrupt();
	/* The margin is for the loop's branch, fused or not, and for the accesses to the MSR. */
	expect_that(count_multiplications(IBS_OP_COUNT_OPS),
	            between(multiplications, multiplications + multiplications / 4),
	            "IbsOpCtl.IbsOpCurCnt, with IbsOpCntCtl set, after %" PRIu64 " multiplications",
	            multiplications);
	expect_that(count_multiplications(0), at_least(multiplications * 5 / 2),
	            "IbsOpCtl.IbsOpCurCnt, with IbsOpCntCtl clear, after %" PRIu64
	            " dependent multiplications of 3 cycles",
	            multiplications);
}

static const char *counts_tags(void)
{
	const unsigned zen = amd_zen_generation(&boot_cpu_model);

	if (has_ibs_op_and_cycles() || zen == 2 || zen == 4 || zen == 5)
		return has_ibs_op_and_cycles();
	return "core event 0x1CF is documented for Zen 2, 4 and 5 only";
}

CHECK(ibs_op_tagged, .name = "ibs.op.tagged", .needs = counts_tags,
      .about = "A core counter sees one tagged op retire for each sample, and no fewer tagged")
{
	const struct event_attr tags = {.type = EVENT_TYPE_RAW,
	                                .config = EVENT_TAGGED_OPS | BIT(8)};
	const struct event_attr retirements = {.type = EVENT_TYPE_RAW,
	                                       .config = EVENT_TAGGED_OPS | BIT(9)};
	struct event *tagged = open_or_skip(&tags, NULL);
	struct event *retired = open_or_skip(&retirements, tagged);

	event_start(tagged);
	const uint64_t samples = ibs_take_samples(ibs_op_attr(4096), spin_work, 64).samples;

	event_stop(tagged);
	expect_that(event_read(retired), within(samples / 8, samples),
	            "core event 0x1CF with unit mask 2, after %" PRIu64 " samples,", samples);
	/* Ops on a wrong path are tagged too. */
	expect_that(event_read(tagged), between(samples - samples / 8, 4 * samples),
	            "core event 0x1CF with unit mask 1, after %" PRIu64 " samples,", samples);
}
