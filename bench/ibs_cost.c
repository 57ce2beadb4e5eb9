/* The time that one IBS sample takes from the code that it interrupts. */
#include "arch/x86/clock/tsc.h"
#include "kernel/experiment.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

#define OP_PERIOD 8192
#define FETCH_PERIOD 1024
#define DEFAULT_SAMPLES 2000

/* The NMI falls in the last gap between two TSC reads, or in the one before. */
static bool trial(void *context, uint64_t values[])
{
	struct event *event = context;
	int turns = INTERRUPT_TURNS;

	event_poll(event);
	while (ring_peek(&event->ring))
		ring_release(&event->ring);
	uint64_t latest = tsc_now();
	const uint64_t head = ONCE(event->ring.head);
	uint64_t earlier = latest;

	while (ONCE(event->ring.head) == head && --turns > 0) {
		earlier = latest;
		latest = tsc_now();
	}
	values[0] = max_u64(latest - earlier, tsc_now() - latest);
	return ONCE(event->ring.head) != head;
}

static void measure(const char *name, struct event_attr attr)
{
	struct event *event = open_here(attr);

	experiment_run(&(struct experiment){
	        .series = {{.name = name,
	                    .from = "the TSC read before the NMI",
	                    .to = "the one after it"}},
	        .trial = trial,
	        .context = event,
	        .event = event,
	        .default_samples = DEFAULT_SAMPLES,
	});
}

MEASUREMENT(ibs_op_cost, .name = "ibs.op.cost", .needs = has_ibs_op,
            .about = "The time that an op sample takes from the workload")
{
	measure("ibs.op.cost", ibs_op_attr(OP_PERIOD));
}

MEASUREMENT(ibs_fetch_cost, .name = "ibs.fetch.cost", .needs = has_ibs_fetch,
            .about = "The time that a fetch sample takes from the workload")
{
	measure("ibs.fetch.cost", ibs_fetch_attr(FETCH_PERIOD));
}
