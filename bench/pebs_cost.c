/* What PEBS costs, and how soon it comes. */
#include "arch/x86/clock/wait.h"
#include "kernel/test.h"
#include "tests/rig/pebs_records.h"

#define DEFAULT_SAMPLES 2000
#define ASSIST_PERIOD 1009
#define INTERRUPT_PERIOD 4001
#define SKID_PERIOD 100003
#define SKID_OVERFLOW 512 /* instructions into the sled */

static void empty_ring(struct event *event)
{
	for_each_sample(sample, &event->ring)
		(void)sample;
}

/* Each turn has a branch, so a period of turns holds an assist. */
static bool assist_trial(void *context, uint64_t values[])
{
	struct event *event = context;
	uint64_t previous = tsc_now();

	values[0] = 0;
	for (unsigned turn = 0; turn < ASSIST_PERIOD + ASSIST_PERIOD / 8; turn++) {
		const uint64_t now = tsc_now();

		values[0] = max_u64(values[0], now - previous);
		previous = now;
	}
	event_read(event);

	const bool recorded = ring_count(&event->ring);

	empty_ring(event);
	return recorded;
}

MEASUREMENT(pebs_assist, .name = "pebs.assist", .needs = has_pebs,
            .about = "How long a CPU stands still to write one PEBS record")
{
	struct event *event = open_here(pebs_loop_attr(ASSIST_PERIOD));

	experiment_run(&(struct experiment){
	        .series = {{.name = "pebs.assist",
	                    .from = "the last TSC read before a record",
	                    .to = "the first after it"}},
	        .trial = assist_trial,
	        .context = event,
	        .event = event,
	        .default_samples = DEFAULT_SAMPLES,
	});
}

static bool interrupt_trial(void *context, uint64_t values[])
{
	struct event *event = context;

	event_poll(event);
	empty_ring(event);
	for (unsigned turn = 0; !ring_count(&event->ring); turn++)
		if (turn == INTERRUPT_TURNS)
			return false;
	values[0] = ONCE(THIS_CPU_POINTER(nmi_line)->entry_tsc) - ring_peek(&event->ring)->tsc;
	return true;
}

MEASUREMENT(pebs_interrupt, .name = "pebs.interrupt", .needs = has_pebs_tsc,
            .about = "From the PEBS record that reaches the threshold to its NMI")
{
	struct event_attr attr = pebs_loop_attr(INTERRUPT_PERIOD);

	attr.batch = 1;

	struct event *event = open_here(attr);

	experiment_run(&(struct experiment){
	        .series = {{.name = "pebs.interrupt",
	                    .from = "the record's TSC",
	                    .to = "nmi_entry"}},
	        .trial = interrupt_trial,
	        .context = event,
	        .event = event,
	        .default_samples = DEFAULT_SAMPLES,
	});
}

/* The sled turns the counter on itself, so the instruction that overflows it is known. */
static bool skid_trial(void *context, uint64_t values[])
{
	struct event *event = context;
	const struct counter *counter = counter_of(event);
	uint64_t ip;

	event_start(event);

	const uint64_t enabled = counters_enabled();

	counters_enable(enabled & ~BIT(counter->number));
	wrmsr(counter->value_msr, -(uint64_t)SKID_OVERFLOW & counter->value_mask);
	pebs_sled(MSR_INTEL_GLOBAL_CONTROL, enabled);

	const bool came = WAIT_UNTIL(ring_count(&event->ring), INTERRUPT_TIMEOUT);

	event_stop(event);
	if (!came)
		return false;

	const bool exact = event_sample_ip(event, ring_peek(&event->ring), &ip);
	const uint64_t retired =
	        min_u64((ip - (uintptr_t)pebs_sled_start) / PEBS_SLED_INSTRUCTION_SIZE + exact,
	                PEBS_SLED_INSTRUCTIONS);

	values[0] = retired - min_u64(retired, SKID_OVERFLOW);
	empty_ring(event);
	return true;
}

MEASUREMENT(pebs_skid, .name = "pebs.skid", .needs = has_pebs,
            .about = "Instructions from an overflow to the sampled one, with :p, with :ppp and "
                     "with neither")
{
	static const char *const labels[] = {
	        [0] = "plain", [1] = ":p", [EVENT_MOST_PRECISE] = ":ppp"};

	for (unsigned precise_ip = 0; precise_ip < ARRAY_SIZE(labels); precise_ip++) {
		const struct event_attr attr = {.type = EVENT_TYPE_HARDWARE,
		                                .config = HARDWARE_INSTRUCTIONS,
		                                .period = SKID_PERIOD,
		                                .precise_ip = precise_ip,
		                                .batch = precise_ip != 0};

		if (!labels[precise_ip] || !pebs_can_open(attr))
			continue;

		struct event *event = open_here(attr);

		experiment_run(&(struct experiment){
		        .series = {{.name = "pebs.skid",
		                    .from = "the instruction that overflows",
		                    .to = "the sampled one, up to the sled's end",
		                    .unit = "instructions"}},
		        .label = labels[precise_ip],
		        .trial = skid_trial,
		        .context = event,
		        .default_samples = DEFAULT_SAMPLES,
		});
		event_close(event);
	}
}
