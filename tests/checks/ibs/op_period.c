/* The op engine's periods and totals. It stands still from a sample until it is re-armed. */
#include <inttypes.h>

#include "kernel/known_code.h"
#include "kernel/test.h"
#include "lib/stats.h"
#include "tests/checks/ibs/cycles.h"
#include "tests/rig/ibs_sampling.h"

#define PERIOD 20000
#define INTERVALS 9
#define TRIES 3
#define LONG_SPIN_TURNS 10000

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
	EXPECT_NEAR(cycles_per_period, PERIOD, PERIOD / 10);
}

CHECK(ibs_op_total, .name = "ibs.op.total", .needs = has_ibs_op,
      .about = "Each period gives one NMI and one sample, and the total is their sum")
{
	const uint64_t period = 4096;
	const struct ibs_run run = ibs_take_samples(ibs_op_attr(period), spin_work, 64);

	/* The stop can book a part of a period, or a whole one whose sample it wiped. */
	EXPECT_RANGE(event_read(run.event), run.samples * period, (run.samples + 1) * period);
	EXPECT_EQ(run.nmis.sample, run.samples);
	EXPECT_EQ(run.nmis.unknown, 0);
}

static const char *has_readable_count(void)
{
	return has_ibs_op_with(IBS_CAP_OP_COUNT) ?: has_ibs_op_and_cycles();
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
	EXPECT_NEAR(ibs_cycles, core_cycles, core_cycles / 10);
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
		EXPECT_EQ(run.samples, 1);
		/* The short piece that begins the next period can end before the stop. */
		EXPECT_RANGE(run.nmis.sample, pieces, 2 * pieces - 1);
		EXPECT_RANGE(event_read(run.event), period, period + period / 10);
		event_close(run.event);
	}
	EXPECT_NEAR(core_cycles, period, period / 10);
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
	return has_ibs_op_with(IBS_CAP_COUNT_OPS);
}

CHECK(ibs_op_count_ops, .name = "ibs.op.count-ops", .needs = counts_ops,
      .about = "Counting ops, a loop of two instructions gives one or two ops a turn")
{
	struct event_attr attr = ibs_op_attr(PERIOD);

	attr.config = IBS_OP_COUNT_OPS;
	const struct ibs_run run = ibs_take_samples(attr, (struct work){long_spin}, 30);
	const uint64_t turns = run.steps * LONG_SPIN_TURNS;

	/* One where the pair is fused. The margin is for handlers and wrong paths. */
	EXPECT_RANGE(event_read(run.event), turns - turns / 4, 2 * turns + turns / 2);
}
