/* How long after the tag an op retires, and how far the code runs on before the NMI. */
#include "kernel/experiment.h"
#include "kernel/known_code.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

#define PERIOD 3000
#define DEFAULT_SAMPLES 2000
#define MOST_PASSES 1000

static bool place_in_sled(uint64_t address, uint64_t *place)
{
	*place = (address - (uintptr_t)workload_sled) / SLED_INSTRUCTION_SIZE;
	return *place < SLED_INSTRUCTIONS;
}

static bool measure_sample(const struct sample *sample, uint64_t values[])
{
	const struct ibs_op op = ibs_op_decode(&ibs_caps, sample->words);
	uint64_t tagged;
	uint64_t interrupted;

	if (!place_in_sled(op.rip.value, &tagged) || !place_in_sled(sample->ip, &interrupted))
		return false;
	/* The sled is a loop, closed by two more instructions. */
	values[0] = (interrupted > tagged ? interrupted : interrupted + SLED_INSTRUCTIONS + 2) -
	            tagged - 1;
	values[1] = op.tag_to_retire.value;
	return true;
}

static bool trial(void *context, uint64_t values[])
{
	struct event *event = context;

	for (int pass = 0; pass < MOST_PASSES; pass++) {
		while (ring_peek(&event->ring)) {
			const bool measured = measure_sample(ring_peek(&event->ring), values);

			ring_release(&event->ring);
			if (measured)
				return true;
		}
		event_poll(event);
		workload_sled(8);
	}
	return false;
}

MEASUREMENT(
        ibs_op_skid, .name = "ibs.op.skid", .needs = has_ibs_op,
        .about =
                "From the tagged op to the NMI in instructions, and from its tag to its retirement")
{
	struct event *event = open_here(ibs_spread_attr(PERIOD));

	experiment_run(&(struct experiment){
	        .series = {{.name = "ibs.op.skid",
	                    .unit = "instructions",
	                    .from = "after the tagged op",
	                    .to = "the interrupted RIP"},
	                   {.name = "ibs.op.tag-to-retire",
	                    .unit = "cycles",
	                    .from = "the tag",
	                    .to = "the op's retirement"}},
	        .trial = trial,
	        .context = event,
	        .event = event,
	        .default_samples = DEFAULT_SAMPLES,
	});
}
