/* Load latency by data source, for a pointer chase through buffers of rising size. */
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/experiment.h"
#include "kernel/test.h"
#include "profile/workload.h"
#include "tests/rig/ibs_sampling.h"

#define PERIOD 400
#define DEFAULT_SAMPLES 1000
#define STEPS_AT_A_TIME 1024
#define MOST_SAMPLES_PER_LOAD 50

struct chase {
	struct event *event;
	size_t wanted; /* loads from each buffer, and at most from each source */
	struct distribution by_level[IBS_LEVELS];
};

/*
 * A hit has no miss latency, so its figure is the time from the tag to the load's completion. The
 * tag is set at dispatch: without a fence that would be the wait for dozens of earlier loads.
 */
static uint64_t latency_of(const struct ibs_op *op)
{
	if (op->miss_latency.valid)
		return op->miss_latency.value;
	return op->tag_to_retire.value -
	       min_u64(op->completion_to_retire.value, op->tag_to_retire.value);
}

/* Returns how many of the samples were of the chasing load. */
static size_t collect(struct chase *chase)
{
	size_t loads = 0;

	for (struct ibs_op op; ibs_next_op(chase->event, &op);) {
		struct distribution *taken = &chase->by_level[op.level];

		if (op.rip.value != (uintptr_t)workload_fenced_chase_access || !op.load.value)
			continue;
		loads++;
		taken->samples = taken->samples ?: test_memory(chase->wanted * sizeof(uint64_t));
		if (taken->count < chase->wanted)
			taken->samples[taken->count++] = latency_of(&op);
	}
	return loads;
}

static void flush(const char *buffer, size_t size)
{
	for (size_t at = 0; at < size; at += CACHE_LINE)
		cache_flush_line(buffer + at);
	memory_fence();
}

static void chase_buffer(struct chase *chase, size_t size, bool from_memory)
{
	const size_t lines = size / CACHE_LINE;
	const size_t most_steps = chase->wanted * PERIOD * MOST_SAMPLES_PER_LOAD;
	char *buffer = test_memory(size);
	void *at = buffer;

	workload_link_chain(buffer, size);
	for (size_t loads = 0, steps = 0; loads < chase->wanted && steps < most_steps;
	     steps += STEPS_AT_A_TIME) {
		if (from_memory && steps % lines == 0)
			flush(buffer, size);
		event_start(chase->event);
		/* Where the hardware adds no random bits, a period would keep step with the loop.
		 */
		workload_load(1 + steps / STEPS_AT_A_TIME % IBS_PERIOD_STEP, chase);
		at = workload_fenced_chase(STEPS_AT_A_TIME, at);
		event_stop(chase->event);
		loads += collect(chase);
		watchdog_feed();
	}
	memory_return(buffer, size);
}

static void annotate(void *context, struct record *record)
{
	record_text(record, "source", context);
}

MEASUREMENT(ibs_load_latency, .name = "ibs.op.load-latency", .needs = has_ibs_op,
            .about = "The latency of a pointer chase's loads, by where they were served")
{
	struct event_attr attr = ibs_spread_attr(PERIOD);
	struct chase chase = {.wanted = options.samples ?: DEFAULT_SAMPLES};

	attr.ring_slots = 0;
	chase.event = open_here(attr);
	/*
	 * Sizes for the L1, the L2 and the L3 of any part with IBS; then flushed lines for
	 * memory.
	 */
	chase_buffer(&chase, 8 * KIB, false);
	chase_buffer(&chase, 128 * KIB, false);
	chase_buffer(&chase,
	             align_up(min_u64(this_cpu()->topology.l3_bytes / 2, 4 * MIB) + 1, 64 * KIB),
	             false);
	chase_buffer(&chase, MIB, true);

	size_t reported = 0;

	for (enum ibs_level level = 0; level < IBS_LEVELS; level++) {
		const bool hit = level == IBS_LEVEL_L1;
		const struct experiment experiment = {
		        .series = {{.name = "ibs.op.load-latency",
		                    .unit = "cycles",
		                    .from = hit ? "the tag" : "the L1 miss",
		                    .to = hit ? "the load's completion" : "the data's arrival"}},
		        .label = ibs_level_name(level),
		        .annotate = annotate,
		        .context = (void *)ibs_level_name(level),
		};

		if (chase.by_level[level].count)
			experiment_report(&experiment, 0, &chase.by_level[level]);
		reported += chase.by_level[level].count;
	}
	EXPECT(reported, "no sample fell on the chasing load");
}
