/* Stopping, throttling, both engines at once, and every CPU. */
#include <inttypes.h>

#include "arch/x86/clock/wait.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"
#include "tests/checks/ibs/shot.h"

#define STOPS 300

static void check_stops(const struct raw_engine *engine)
{
	const struct event_attr attr =
	        engine == &raw_op ? ibs_op_attr(0x100) : ibs_fetch_attr(0x40);
	const struct nmi_counts before = nmi_counts_now();
	struct event *event = open_here(attr);

	for (int i = 0; i < STOPS; i++) {
		event_start(event);
		workload_spin(i + 1); /* each stop meets the period at another phase */
		event_stop(event);
		REQUIRE(!(rdmsr(engine->control_msr) & engine->enable),
		        "%sCtl.%sEn is set after stop %d", engine->name, engine->name, i);
	}
	nmi_settle();
	const struct nmi_counts nmis = nmi_counts_since(before);

	workload_spin(20 * attr.period);
	expect_that(nmi_counts_since(before).delivered - nmis.delivered, exactly(0),
	            "the number of NMIs long after %s was stopped", event->pmu->name);
	expect_that(nmis.sample + nmis.late, at_least(1), "the number of NMIs from %s in %d runs",
	            event->pmu->name, STOPS);
	expect_no_unknown_nmis(nmis);
	if (nmis.late)
		test_observe("%s: %" PRIu64 " of %d stops were followed by a late NMI",
		             event->pmu->name, nmis.late, STOPS);
}

CHECK(ibs_stops, .name = "ibs.stop", .needs = has_ibs,
      .about = "After a stop at a short period each engine is off, and no NMI is unknown")
{
	on_each_engine(check_stops);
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
	        "ibs_op was never throttled");
	EXPECT(!(rdmsr(MSR_IBS_OP_CTL) & IBS_OP_ENABLE), "IbsOpCtl.IbsOpEn is set while throttled");
	expect_that(nmi_counts_since(before).sample, exactly(EVENT_BURST),
	            "the number of NMIs before throttling");
	expect_that(ring_count(&event->ring) + event->ring.dropped, exactly(EVENT_BURST),
	            "the number of samples kept or counted as dropped");
	expect_that(event_read(event), exactly(EVENT_BURST * IBS_OP_MIN_PERIOD),
	            "the total of ibs_op when throttled");

	event_poll(event);
	WAIT_UNTIL(nmi_counts_since(before).sample > EVENT_BURST, SECOND);
	event_stop(event);
	expect_that(nmi_counts_since(before).sample - EVENT_BURST, between(1, EVENT_BURST),
	            "the number of NMIs after a poll");
	expect_no_unknown_nmis(nmi_counts_since(before));
}

CHECK(ibs_together, .name = "ibs.together", .needs = has_both_engines,
      .about = "Both engines share one interrupt, and each gets a sample for each of its periods")
{
	const uint64_t period = 1024;
	const struct nmi_counts before = nmi_counts_now();
	struct event *fetch = open_here(ibs_fetch_attr(period));

	event_start(fetch);
	const struct ibs_run op = ibs_take_samples(ibs_op_attr(period), call_work, 200);

	event_stop(fetch);
	nmi_settle();
	const uint64_t fetch_samples =
	        ring_count(&fetch->ring) + fetch->ring.dropped + fetch->discarded;

	expect_that(fetch_samples, at_least(1),
	            "the number of fetch samples beside 200 op samples");
	expect_total(fetch, fetch_samples);
	expect_total(op.event, op.samples);
	expect_no_unknown_nmis(nmi_counts_since(before));
}

static void sample_here(const struct raw_engine *engine)
{
	const bool op = engine == &raw_op;
	const struct ibs_run run =
	        ibs_take_samples(op ? ibs_op_attr(1024) : ibs_fetch_attr(1024), call_work, 4);

	event_close(run.event);
	nmi_settle();
	expect_no_unknown_nmis(run.nmis);
}

static void sample_each_engine(void *argument)
{
	(void)argument;
	on_each_engine(sample_here);
}

static uint64_t nmis_elsewhere(unsigned sampler)
{
	uint64_t sum = 0;

	for_each_cpu(cpu, &online_cpus)
		sum += cpu == sampler ? 0 : nmi_counts_of(cpu).delivered;
	return sum;
}

CHECK(ibs_each_cpu, .name = "ibs.each-cpu", .needs = has_ibs, .scope = ON_BOOT_CPU,
      .about = "Both engines sample on every CPU, and interrupt no other")
{
	for_each_cpu(cpu, test_usable_cpus()) {
		const uint64_t before = nmis_elsewhere(cpu);

		cpu_call_or_fault(cpu, sample_each_engine, NULL);
		expect_that(nmis_elsewhere(cpu) - before, exactly(0),
		            "the number of NMIs on other CPUs while CPU %u samples", cpu);
		watchdog_feed();
	}
}
