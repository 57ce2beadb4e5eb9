#include "tests/rig/ibs_sampling.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/smp/watchdog.h"
#include "kernel/known_code.h"
#include "kernel/test.h"

/* No step of work makes fewer ops, cycles or fetches than this. */
#define LEAST_EVENTS_PER_STEP 100

/* An engine stands still until its interrupt is served, which can take so many steps. */
#define STEPS_PER_INTERRUPT 32

static const char *has_engine(const struct ibs_engine *engine)
{
	return cpuset_has(&engine->pmu.cpus, this_cpu_number()) ? NULL
	                                                        : pmu_why_absent(engine->pmu.name);
}

const char *has_ibs_op(void)
{
	return has_engine(&ibs_op_engine);
}

const char *has_ibs_fetch(void)
{
	return has_engine(&ibs_fetch_engine);
}

const char *has_ibs_feature(uint64_t feature)
{
	static char why[64];

	if (ibs_caps.features & feature)
		return NULL;
	snprintf(why, sizeof(why), "this CPU's IBS lacks it (CPUID Fn8000_001B EAX[%d])",
	         __builtin_ctzll(feature));
	return why;
}

const char *has_ibs_op_with(uint64_t feature)
{
	return has_ibs_op() ?: has_ibs_feature(feature);
}

struct event_attr ibs_op_attr(uint64_t period)
{
	return (struct event_attr){
	        .type = ibs_op_engine.pmu.id, .period = period, .ring_slots = 64};
}

struct event_attr ibs_fetch_attr(uint64_t period)
{
	return (struct event_attr){
	        .type = ibs_fetch_engine.pmu.id, .period = period, .ring_slots = 64};
}

struct event_attr ibs_spread_attr(uint64_t period)
{
	struct event_attr attr = ibs_op_attr(period);

	attr.config = ibs_caps.features & IBS_CAP_COUNT_OPS ? IBS_OP_COUNT_OPS : 0;
	return attr;
}

static void spin_step(void *context)
{
	(void)context;
	workload_spin(SPIN_TURNS_PER_STEP);
}

const struct work spin_work = {.step = spin_step};

static void call_step(void *context)
{
	(void)context;
	workload_branches(SPIN_TURNS_PER_STEP / 4);
}

const struct work call_work = {.step = call_step};

static void load_step(void *address)
{
	workload_load(SPIN_TURNS_PER_STEP, address);
}

static void store_step(void *address)
{
	workload_store(SPIN_TURNS_PER_STEP, address);
}

static void miss_step(void *address)
{
	workload_miss(SPIN_TURNS_PER_STEP / 4, address);
}

struct work load_work(const void *address)
{
	return (struct work){load_step, (void *)address};
}

struct work store_work(void *address)
{
	return (struct work){store_step, address};
}

struct work miss_work(const void *address)
{
	return (struct work){miss_step, (void *)address};
}

struct ibs_run ibs_run_work(struct event *event, struct work work, uint64_t samples,
                            uint64_t most_steps)
{
	const struct nmi_counts before = nmi_counts_now();
	const uint64_t began = tsc_now();
	struct ibs_run run = {.event = event};

	event_start(event);
	for (; ring_count(&event->ring) < samples && run.steps < most_steps; run.steps++) {
		work.step(work.context);
		if (ONCE(event->state) == EVENT_THROTTLED)
			event_poll(event);
		watchdog_feed();
	}
	event_stop(event);
	run.ticks = tsc_now() - began;
	run.samples = ring_count(&event->ring);
	run.nmis = nmi_counts_since(before);
	return run;
}

struct ibs_run ibs_take_samples(struct event_attr attr, struct work work, uint64_t samples)
{
	attr.ring_slots = 2 * samples + 16;
	const struct ibs_run run = ibs_run_work(
	        open_here(attr), work, samples,
	        (samples + 2) * (attr.period / LEAST_EVENTS_PER_STEP + STEPS_PER_INTERRUPT));

	REQUIRE(run.samples >= samples,
	        "%s gave %" PRIu64 " of %" PRIu64 " samples, and then no more NMIs",
	        run.event->pmu->name, run.samples, samples);
	return run;
}

void expect_total(struct event *event, uint64_t samples)
{
	const uint64_t period = event->attr.period;

	expect_that(event_read(event), between(samples * period, (samples + 1) * period),
	            "the total of %s after %" PRIu64 " samples", event->pmu->name, samples);
}

void expect_no_unknown_nmis(struct nmi_counts nmis)
{
	expect_that(nmis.unknown, exactly(0), "the number of NMIs that found no engine's Val set");
}

bool ibs_next_op(struct event *event, struct ibs_op *op)
{
	const struct sample *sample = ring_peek(&event->ring);

	if (sample) {
		*op = ibs_op_decode(&ibs_caps, sample->words);
		ring_release(&event->ring);
	}
	return sample;
}

bool ibs_next_fetch(struct event *event, struct ibs_fetch *fetch)
{
	const struct sample *sample = ring_peek(&event->ring);

	if (sample) {
		*fetch = ibs_fetch_decode(&ibs_caps, sample->words);
		ring_release(&event->ring);
	}
	return sample;
}
