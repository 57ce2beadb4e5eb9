/* Stopping, throttling, and both engines at once. */
#include <inttypes.h>

#include "arch/x86/clock/wait.h"
#include "kernel/known_code.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

#define STOPS 300

static void check_stops(struct event_attr attr)
{
	const struct nmi_counts before = nmi_counts_now();
	struct event *event = open_here(attr);
	const struct ibs_engine *engine = ibs_engine_of(event);

	for (int i = 0; i < STOPS; i++) {
		event_start(event);
		workload_spin(i + 1); /* each stop meets the period at another phase */
		event_stop(event);
		REQUIRE(!(rdmsr(engine->control_msr) & engine->enable), "%s is on after stop %d",
		        engine->pmu.name, i);
	}
	nmi_settle();
	const struct nmi_counts nmis = nmi_counts_since(before);

	workload_spin(20 * attr.period);
	EXPECT(nmi_counts_since(before).delivered == nmis.delivered,
	       "%s raises NMIs after the stop", engine->pmu.name);
	EXPECT_RANGE(nmis.sample, 1, UINT64_MAX);
	EXPECT_EQ(nmis.unknown, 0);
	if (nmis.late)
		test_observe("%s: %" PRIu64 " of %d stops were followed by a late NMI",
		             engine->pmu.name, nmis.late, STOPS);
}

static const char *has_both(void)
{
	return has_ibs_op() ?: has_ibs_fetch();
}

CHECK(ibs_stops, .name = "ibs.stop", .needs = has_both,
      .about = "After a stop at a short period each engine is off, and no NMI is unknown")
{
	check_stops(ibs_op_attr(0x100));
	check_stops(ibs_fetch_attr(0x40));
	if (ibs_caps.quirks & IBS_ERRATUM_420)
		test_erratum("420", "the driver clears MaxCnt before En");
}

CHECK(ibs_throttle, .name = "ibs.throttle", .needs = has_ibs_op,
      .about = "The shortest period is throttled, a poll restarts it, and a full ring counts its "
               "drops")
{
	const struct nmi_counts before = nmi_counts_now();
	struct event *event = open_here(ibs_op_attr(IBS_OP_MIN_PERIOD));

	event_start(event);
	REQUIRE(WAIT_UNTIL(ONCE(event->state) == EVENT_THROTTLED, SECOND),
	        "it was never throttled");
	EXPECT(!(rdmsr(MSR_IBS_OP_CTL) & IBS_OP_ENABLE), "the engine is on while throttled");
	EXPECT_EQ(nmi_counts_since(before).sample, EVENT_BURST);
	EXPECT_EQ(ring_count(&event->ring) + event->ring.dropped, EVENT_BURST);
	EXPECT_EQ(event_read(event), EVENT_BURST * IBS_OP_MIN_PERIOD);

	event_poll(event);
	workload_spin(10 * IBS_OP_MIN_PERIOD);
	event_stop(event);
	EXPECT_RANGE(nmi_counts_since(before).sample, EVENT_BURST + 1, 2 * EVENT_BURST);
}

CHECK(ibs_together, .name = "ibs.together", .needs = has_both,
      .about = "Both engines share one interrupt, and each gets a sample for each of its periods")
{
	const uint64_t period = 1024;
	const struct nmi_counts before = nmi_counts_now();
	struct event *fetch = open_here(ibs_fetch_attr(period));

	event_start(fetch);
	const struct ibs_run op = ibs_take_samples(ibs_op_attr(period), spin_work, 200);

	event_stop(fetch);
	nmi_settle();
	const uint64_t fetch_samples =
	        ring_count(&fetch->ring) + fetch->ring.dropped + fetch->discarded;

	EXPECT_RANGE(fetch_samples, 1, UINT64_MAX);
	EXPECT_RANGE(event_read(fetch), fetch_samples * period, (fetch_samples + 1) * period);
	EXPECT_RANGE(event_read(op.event), op.samples * period, (op.samples + 1) * period);
	EXPECT_EQ(nmi_counts_since(before).unknown, 0);
}
