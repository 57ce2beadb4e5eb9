/*
 * The op engine's filters, over a load that always hits the L1 and one that always goes to
 * memory.
 */
#include <inttypes.h>

#include "arch/x86/cpu/layout.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

#define PERIOD 256
#define STEPS 40
#define LEAST_PASSED 3

struct filtered {
	uint64_t kept, discarded; /* by the driver, of the samples that the hardware let through */
};

static struct filtered run_filtered(struct event *event, struct work work)
{
	const struct ibs_run run = ibs_run_work(event, work, UINT64_MAX, STEPS);
	const struct filtered result = {run.samples + event->ring.dropped, event->discarded};

	event_close(event);
	return result;
}

static struct event *open_filtered(uint64_t config, uint64_t latency)
{
	struct event_attr attr = ibs_spread_attr(PERIOD);

	attr.config |= config;
	attr.config1 = latency;
	return open_here(attr);
}

static const char *has_l3_filter(void)
{
	return has_ibs_op_with(IBS_CAP_ZEN4);
}

CHECK(ibs_op_l3_filter, .name = "ibs.op.l3-filter", .needs = has_l3_filter,
      .about = "The L3-miss filter passes misses, and under 5% of what a hot loop gives without it")
{
	char *page = test_memory(PAGE_SIZE);
	const uint64_t hits_unfiltered = run_filtered(open_filtered(0, 0), load_work(page)).kept;
	const uint64_t hits_passed =
	        run_filtered(open_filtered(IBS_OP_L3_MISS_ONLY, 0), load_work(page)).kept;
	const uint64_t misses_passed =
	        run_filtered(open_filtered(IBS_OP_L3_MISS_ONLY, 0), miss_work(page)).kept;

	EXPECT_RANGE(hits_passed, 0, hits_unfiltered / 20);
	EXPECT_RANGE(misses_passed, LEAST_PASSED, UINT64_MAX);
}

static const char *has_latency_filter(void)
{
	return has_ibs_op_with(IBS_CAP_LOAD_LATENCY);
}

static void observe_erratum_1606(void *line)
{
	struct event_attr attr = ibs_spread_attr(PERIOD);

	attr.config1 = IBS_LATENCY_STEP;
	attr.no_workarounds = true;
	test_erratum("1606",
	             "without L3MissOnly the filter passed %" PRIu64
	             " fast ops; the driver sets both",
	             run_filtered(open_here(attr), load_work(line)).discarded);
}

CHECK(ibs_op_latency_filter, .name = "ibs.op.latency-filter", .needs = has_latency_filter,
      .about = "The load-latency filter passes loads from memory at 128 cycles, and few at 2048")
{
	char *page = test_memory(PAGE_SIZE);
	const struct filtered low =
	        run_filtered(open_filtered(0, IBS_LATENCY_STEP), miss_work(page));
	const struct filtered high = run_filtered(open_filtered(0, 2048), miss_work(page));

	EXPECT_RANGE(low.kept, LEAST_PASSED, UINT64_MAX);
	EXPECT(high.discarded <= low.kept / 4,
	       "at a threshold of 2048 the hardware passed %" PRIu64 " faster loads",
	       high.discarded);
	if (ibs_caps.quirks & IBS_ERRATUM_1606)
		observe_erratum_1606(page);
}
