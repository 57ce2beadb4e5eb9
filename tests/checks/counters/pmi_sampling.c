/* Sampling through the driver. */
#include <inttypes.h>

#include "arch/x86/cpu/user.h"
#include "kernel/counting.h"
#include "kernel/experiment.h"
#include "kernel/known_code.h"
#include "kernel/report.h"
#include "kernel/test.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/probe.h"

/* At six instructions a cycle, still several times what an interrupt takes. */
#define PERIOD UINT64_C(50000)
#define TURNS UINT64_C(500000)
#define ATTEMPTS 4       /* an SMI that outlasts a period costs samples, and adds to the count */
#define HANDLER_LOSS 100 /* instructions that pass while a running counter is reloaded */

struct outcome {
	uint64_t total, samples, in_loop, in_order;
	struct nmi_counts nmis;
};

static struct outcome run_group(struct event *leader, uint64_t turns)
{
	const struct nmi_counts before = nmi_counts_now();
	uint64_t last_tsc = tsc_now();
	struct outcome outcome = {.total = count_call(leader, workload_spin, turns)};

	nmi_settle();
	outcome.nmis = nmi_counts_since(before);
	for_each_sample(sample, &leader->ring) {
		outcome.samples++;
		outcome.in_order += sample->tsc > last_tsc && sample->tsc < tsc_now();
		last_tsc = sample->tsc;
		outcome.in_loop += sample->ip == (uintptr_t)workload_spin_loop ||
		                   sample->ip == (uintptr_t)workload_spin_branch;
	}
	return outcome;
}

static void expect_none_unknown(const struct outcome *outcome)
{
	expect_that(outcome->nmis.unknown, exactly(0),
	            "the number of NMIs that no overflow explains");
}

/* Samples instructions. `longest` narrows what the counter is armed with; 0 leaves it. */
static struct outcome sample_loop(struct event_attr attr, uint64_t longest)
{
	struct outcome outcome;
	uint64_t witnessed;

	attr.type = EVENT_TYPE_HARDWARE;
	attr.config = HARDWARE_INSTRUCTIONS;
	attr.longest_arming = longest;
	for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct event *event = open_or_skip(&attr, NULL);
		struct event *witness = open_hardware(HARDWARE_INSTRUCTIONS, 0, event);

		outcome = run_group(event, TURNS);
		witnessed = event_read(witness);
		event_close(event);
		if (distance_u64(outcome.samples, outcome.total / attr.period) <= 1)
			break;
	}
	expect_that(outcome.samples, within(1, outcome.total / attr.period),
	            "the number of samples in %" PRIu64 " instructions", outcome.total);
	expect_that(
	        outcome.total,
	        within(HANDLER_LOSS * (1 + outcome.samples + outcome.nmis.delivered), witnessed),
	        "the total of a counter that samples, against one that only counts,");
	expect_that(outcome.total, at_least(2 * TURNS),
	            "the total of a counter that samples a known loop");
	expect_that(outcome.in_loop, between(outcome.samples * 3 / 4, outcome.samples),
	            "the number of samples whose RIP is in the loop");
	expect_that(outcome.in_order, exactly(outcome.samples),
	            "the number of samples whose TSC follows the last one's");
	expect_none_unknown(&outcome);
	return outcome;
}

CHECK(pmi_period, .name = "pmi.period", .needs = has_counters,
      .about = "One sample a period, in the loop that ran, and a total that another counter shares")
{
	const struct outcome outcome = sample_loop((struct event_attr){.period = PERIOD}, 0);

	expect_that(outcome.nmis.sample, within(1, outcome.samples),
	            "the number of NMIs that found an overflow");
}

CHECK(pmi_each_counter, .name = "pmi.each-counter", .needs = has_counters,
      .about = "Every counter that takes instructions gives one sample a period")
{
	for_each_bit(number, this_counter_unit()->usable) {
		const struct event_attr attr = {.type = EVENT_TYPE_HARDWARE,
		                                .config = HARDWARE_INSTRUCTIONS,
		                                .period = PERIOD,
		                                .counters = BIT(number)};
		struct error ignored;
		struct event *event = event_open(&attr, this_cpu_number(), NULL, &ignored);

		if (!event)
			continue;

		const struct outcome outcome = run_group(event, TURNS / 4);

		/* Tolerance: an SMI that outlasts a period adds to the total, and gives one sample.
		 */
		expect_that(outcome.samples,
		            between(TURNS / 2 / PERIOD - 1, outcome.total / PERIOD + 1),
		            "the number of samples from %s", value_name(number).text);
		event_close(event);
	}
}

CHECK(pmi_vector, .name = "pmi.vector", .needs = has_counters,
      .about = "Sampling works as well by a fixed vector, and then raises no NMI")
{
	const struct outcome outcome =
	        sample_loop((struct event_attr){.period = PERIOD, .fixed_vector = true}, 0);

	expect_that(outcome.nmis.delivered, exactly(0),
	            "the number of NMIs while the LVT entry names a fixed vector");
}

static void sample_ring_3(enum hardware_event id, const char *events)
{
	const struct event_attr attr = {.type = EVENT_TYPE_HARDWARE,
	                                .config = id,
	                                .period = PERIOD,
	                                .exclude_kernel = true};
	struct event *event = open_or_skip(&attr, NULL);
	uint64_t in_loop = 0;

	event_start(event);
	user_call(workload_spin, 2 * TURNS);
	event_stop(event);
	for_each_sample(sample, &event->ring)
		in_loop += sample->ip == user_address(workload_spin_loop) ||
		           sample->ip == user_address(workload_spin_branch);

	const uint64_t periods = event_read(event) / PERIOD;

	expect_that(in_loop, between(max_u64(periods * 3 / 4, 1), periods + 1),
	            "the number of samples in a loop in ring 3, in %" PRIu64 " periods of %s,",
	            periods, events);
	event_close(event);
}

CHECK(pmi_user, .name = "pmi.user", .needs = has_counters,
      .about = "A counter that overflows in ring 3 interrupts there, in three periods of four or "
               "more")
{
	sample_ring_3(HARDWARE_INSTRUCTIONS, "instructions");
	sample_ring_3(HARDWARE_CYCLES, "cycles");
}

CHECK(pmi_long_period, .name = "pmi.long-period", .needs = has_counters,
      .about = "A period longer than one arming gives one sample; the longest of all only counts")
{
	const struct outcome pieces =
	        sample_loop((struct event_attr){.period = 4 * PERIOD}, PERIOD);
	const struct outcome longest = sample_loop((struct event_attr){.period = INT64_MAX}, 0);

	expect_that(pieces.nmis.sample, between(3 * pieces.samples, 6 * (pieces.samples + 1)),
	            "the number of overflows for %" PRIu64 " periods of four armings",
	            pieces.samples);
	expect_that(longest.nmis.delivered, exactly(0), "the number of NMIs at the longest period");
}

static void run_short_period(uint64_t period)
{
	const uint64_t turns = PERIOD / 2;
	struct event *first = open_hardware(HARDWARE_INSTRUCTIONS, period, NULL);
	struct event *second = open_hardware(HARDWARE_CYCLES, period, first);
	const struct outcome outcome = run_group(first, turns);
	struct record *row = report_row("short_periods");

	record_number(row, "cpu", this_cpu_number());
	record_number(row, "period", period);
	record_number(row, "nmis", outcome.nmis.delivered);
	record_number(row, "late", outcome.nmis.late);
	record_number(row, "samples", outcome.samples + first->ring.dropped);
	record_number(row, "throttled", first->throttled + second->throttled);
	report_send(row);
	expect_that(outcome.nmis.sample, between(1, 2 * EVENT_BURST + 2),
	            "the number of NMIs that found an overflow at a period of %" PRIu64, period);
	expect_that(outcome.total, at_least(turns),
	            "the total of instructions at a period of %" PRIu64, period);
	expect_none_unknown(&outcome);
	event_close(first);
}

CHECK(pmi_short_period, .name = "pmi.short-period", .needs = has_counters,
      .about = "Two counters at periods down to the least neither lock the CPU up nor stall")
{
	struct event *event = open_hardware(HARDWARE_INSTRUCTIONS, PERIOD, NULL);
	const uint64_t least = event->period.limits.min;

	event_close(event);
	for (uint64_t period = 512; period > least; period /= 16)
		run_short_period(period);
	run_short_period(least);
}

CHECK(pmi_unmask_order, .name = "pmi.unmask-order", .needs = has_intel_counters,
      .about = "This core's order of unmasking gives one NMI an overflow; the others are reported")
{
	static const char *const names[] = {
	        [UNMASK_EARLY] = "early", [UNMASK_MID] = "mid", [UNMASK_LATE] = "late"};
	const enum unmask_order own = this_counter_unit()->caps.model->unmask;

	for (enum unmask_order order = 0; order < ARRAY_SIZE(names); order++) {
		counters_set_unmask_order(order);

		struct event *event = open_hardware(HARDWARE_INSTRUCTIONS, PERIOD, NULL);
		const struct outcome outcome = run_group(event, TURNS);
		const uint64_t empty = outcome.nmis.delivered - outcome.nmis.sample;

		event_close(event);
		if (order == own) {
			EXPECT(outcome.samples, "no sample came");
			/* The stop can wipe one overflow. */
			expect_that(empty, at_most(1),
			            "the number of NMIs that find no overflow, with the LVT entry "
			            "unmasked %s,",
			            names[order]);
		} else if (outcome.nmis.unknown) {
			test_planted_nmis(outcome.nmis.unknown);
			test_observe("unmasking %s gives %" PRIu64 " empty NMIs for %" PRIu64
			             " overflows",
			             names[order], empty, outcome.nmis.sample);
		}
	}
}

CHECK(pmi_foreign, .name = "pmi.foreign", .needs = has_counters,
      .about =
              "An NMI from elsewhere is not taken for an overflow, whatever the status was at boot")
{
	struct event *event = open_hardware(HARDWARE_INSTRUCTIONS, INT64_MAX, NULL);
	const struct nmi_counts before = nmi_counts_now();

	event_start(event);
	test_planted_nmis(1);
	send_nmi_to_self();
	expect_that(nmi_counts_since(before).unknown, exactly(1),
	            "the number of unknown NMIs after one from elsewhere");
	expect_that(ring_count(&event->ring), exactly(0),
	            "the number of samples after an NMI from elsewhere");
	workload_spin(PERIOD);
	expect_that(event_read(event), at_least(2 * PERIOD),
	            "the count of a loop that follows the NMI");
}

#define MOST_GAPS 256

/* Sees every NMI and claims none. Whether one was served shows when the next comes. */
struct spy {
	struct nmi_source source;
	uint64_t served, previous_entry, last_served_entry;
	size_t count;
	uint64_t gaps[MOST_GAPS];
};

NMI_CODE static unsigned spy_on(struct nmi_source *source, const struct iret_frame *interrupted)
{
	struct spy *spy = CONTAINER_OF(source, struct spy, source);

	(void)interrupted;
	if (THIS_CPU(nmi_line).served != spy->served)
		spy->last_served_entry = spy->previous_entry;
	else if (spy->last_served_entry && spy->count < MOST_GAPS)
		spy->gaps[spy->count++] = spy->previous_entry - spy->last_served_entry;
	spy->served = THIS_CPU(nmi_line).served;
	spy->previous_entry = THIS_CPU(nmi_line).entry_tsc;
	return 0;
}

CHECK(pmi_late, .name = "pmi.late", .needs = has_counters,
      .about = "When two counters overflow close together, an empty NMI is late, not unknown")
{
	static const struct experiment gaps = {.series = {{.name = "pmi.late",
	                                                   .from = "the last NMI that was served",
	                                                   .to = "an NMI that found nothing"}}};
	struct spy *spy = test_memory(sizeof(*spy));
	/* The second drifts through the time that the first one's NMI takes. */
	struct event *first = open_hardware(HARDWARE_INSTRUCTIONS, PERIOD / 4, NULL);
	struct event *second = open_hardware(HARDWARE_INSTRUCTIONS, PERIOD / 4 + 16, first);

	spy->source.poll = spy_on;
	spy->served = THIS_CPU(nmi_line).served;
	nmi_attach(&nmi_line, &spy->source);

	const struct outcome outcome = run_group(first, 2 * TURNS);

	nmi_detach(&nmi_line, &spy->source);
	EXPECT(outcome.samples, "no sample came");
	expect_that(ring_count(&second->ring), within(2 + outcome.samples / 16, outcome.samples),
	            "the number of samples of the second counter");
	expect_none_unknown(&outcome);
	if (spy->count && !outcome.nmis.unknown) /* else the check may run again */
		experiment_report(
		        &gaps, 0,
		        &(struct distribution){.samples = spy->gaps, .count = spy->count});
}
