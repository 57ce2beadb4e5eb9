/* When records come: the period, the rings, each counter, and beside other events. */
#include <inttypes.h>

#include "arch/x86/cpu/user.h"
#include "kernel/test.h"
#include "pmu/branch/branch.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/pebs_records.h"

#define PERIOD 10007
#define SHORT_PERIOD 1009
#define PERIODS 12
#define LAST_BUSY_COUNTER \
	(FIRST_FIXED_COUNTER + 1) /* the loop is sure to overflow those up to it */

static struct event_attr plain_twin(struct event_attr attr, uint64_t period)
{
	return (struct event_attr){.type = attr.type, .config = attr.config, .period = period};
}

CHECK(pebs_period, .name = "pebs.period", .needs = has_pebs,
      .about = "The hardware reloads the counter and clears its status: one record in each period")
{
	const struct event_attr attr = pebs_loop_attr(PERIOD);
	const struct event_attr plain_attr = plain_twin(attr, 0);
	struct event *precise = open_here(attr);
	struct event *plain = open_or_skip(&plain_attr, precise);
	const unsigned number = counter_of(precise)->number;

	event_start(precise);
	pebs_loop(pebs_turns_for(&attr, PERIODS * PERIOD + PERIOD / 2));

	const uint64_t status = rdmsr(MSR_INTEL_GLOBAL_STATUS);

	event_stop(precise);

	const uint64_t events = event_read(plain);

	require_that(ring_count(&precise->ring), within(1, PERIODS),
	             "the records for %" PRIu64 " events at a period of %d", events, PERIOD);
	expect_that(
	        event_read(precise), within(events / 100, events),
	        "the total of the records' periods and the counter, against a plain counter's,");
	expect_that(status >> number & 1, exactly(0),
	            "bit %u of IA32_PERF_GLOBAL_STATUS, half a period after its record,", number);
}

static void expect_one_ring(bool user)
{
	struct event_attr attr = pebs_loop_attr(SHORT_PERIOD);
	const uint64_t turns = pebs_turns_for(&attr, PERIODS * SHORT_PERIOD);
	uint64_t wanted = 0, others = 0;

	attr.exclude_kernel = user;
	attr.exclude_user = !user;

	struct event *event = open_here(attr);

	event_start(event);
	pebs_loop(turns);
	user_call(pebs_loop, turns);
	pebs_loop(turns);
	event_stop(event);
	for_each_sample(sample, &event->ring)
		++*(is_user_address(sample->ip) == user ? &wanted : &others);
	event_close(event);
	expect_that(wanted, within(2, user ? PERIODS : 2 * PERIODS),
	            "with only ring %d counted, its records", user ? 3 : 0);
	/* A counter that wraps at the change of ring records the first event in the other. */
	expect_that(others, at_most(1), "with only ring %d counted, the records of ring %d",
	            user ? 3 : 0, user ? 0 : 3);
}

CHECK(pebs_rings, .name = "pebs.rings", .needs = has_pebs,
      .about = "An event of one ring gives records in that ring, and in no other")
{
	expect_one_ring(true);
	expect_one_ring(false);
}

/* Up to format 2 a record has the whole status. Later ones must leave other overflows out. */
static void set_status(uint64_t counters, bool set)
{
	if (counter_caps()->version >= 4 && !is_guest())
		wrmsr(set ? MSR_INTEL_GLOBAL_STATUS_SET : counter_caps()->clear_msr, counters);
}

/* Tolerance: events pass between a wrap and its record. A clock is only sure to come round twice.
 */
static void expect_records_of(unsigned number)
{
	const bool is_clock = number > FIRST_FIXED_COUNTER;
	/* Neighbours differ, so that one that reloads from another's reset value shows. */
	const uint64_t period = is_clock ? PERIOD : SHORT_PERIOD << number % 2;
	const struct event_attr attr = pebs_counter_attr(number, period);
	const struct counter_name name = counter_name(number);
	const uint64_t bystander = this_counter_unit()->usable & ~BIT(number);
	struct event *event = open_here(attr);

	event_start(event);
	set_status(bystander, true);
	pebs_loop(is_clock ? 4 * PERIOD : pebs_turns_for(&attr, 4 * PERIODS * period));
	set_status(bystander, false);
	event_stop(event);
	if (number <= LAST_BUSY_COUNTER)
		expect_that(ring_count(&event->ring),
		            is_clock ? at_least(2) : between(3 * PERIODS, 4 * PERIODS + 2),
		            "the records of %s", name.text);
	if (ring_count(&event->ring) && pebs_caps()->format >= PEBS_FORMAT_TSC) {
		const struct pebs_record *first = pebs_records_drained()->at;

		expect_that(first->counters, exactly_hex(BIT(number)),
		            "the applicable counters in a record of %s", name.text);
		if (attr.record_groups)
			expect_that(first->groups, exactly_hex(attr.record_groups),
			            "the groups in a record of %s", name.text);
	}
	event_close(event);
}

CHECK(pebs_counters, .name = "pebs.counters", .needs = has_pebs,
      .about = "Each counter that can record does so alone and in each period, and is named")
{
	for_each_bit(number, pebs_caps()->counters)
		expect_records_of(number);
}

static uint64_t turns_so_far(const struct pebs_record *record, unsigned unused)
{
	(void)unused;
	return pebs_register(pebs_caps()->format, record, PEBS_RAX);
}

/* The driver shortens the period by the event that arms PEBS, on counters that need one. */
static void expect_spacing(unsigned number)
{
	const struct event_attr attr = pebs_counter_attr(number, PEBS_LOOP_INSTRUCTIONS * 251);
	const bool is_exact = pebs_caps()->least_skid & BIT(number);
	const uint64_t turns = pebs_turns_for(&attr, attr.period);
	struct event *event = open_here(attr);
	const struct pebs_records *records = pebs_record_loop(event, 2 * PERIODS);
	size_t in_step = 0;

	expect_that(pebs_median_step(records, turns_so_far, 0),
	            between(turns, is_exact ? turns : turns + turns / 8),
	            "the turns of a loop between two records of %s, %s PDist,",
	            counter_name(number).text, is_exact ? "which has" : "which lacks");
	for (size_t i = 1; i < records->count; i++)
		in_step += records->at[i].ip == records->at[i - 1].ip;
	if (is_exact)
		expect_that(in_step, at_least(records->count / 2),
		            "of %zu records of %s, whole turns apart, the number with the last "
		            "one's IP",
		            records->count, counter_name(number).text);
	event_close(event);
}

static const char *has_pdist(void)
{
	if (has_pebs() || pebs_caps()->model->has_pdist)
		return has_pebs_group(PEBS_GROUP_REGISTERS);
	return "PDist came with Golden Cove and Gracemont";
}

/* No document says how the small cores' other counters space their records. */
CHECK(pebs_pdist, .name = "pebs.pdist", .needs = has_pdist,
      .about =
              "With PDist, records are exactly a period apart; without it, one event or more later")
{
	const struct pebs_caps *caps = pebs_caps();
	/* There, fixed counter 0 records the instruction after its wrap. */
	const bool is_late =
	        cpu_is(&boot_cpu_model, MODELS(INTEL_SAPPHIRE_RAPIDS, INTEL_EMERALD_RAPIDS));
	const uint64_t judged = GENERAL_COUNTERS | (is_late ? 0 : FIXED_COUNTER(0));

	for_each_bit(number, judged & (caps->model->small ? caps->least_skid : caps->counters))
		expect_spacing(number);
}

static void expect_samples(struct event *event, uint64_t events, const char *kind)
{
	const uint64_t periods = events / event->period.length;

	/* The handlers' own branches count too. */
	expect_that(ring_count(&event->ring) + event->discarded,
	            between(periods - 1, periods + periods / 8 + 1),
	            "the samples of %s, among others,", kind);
}

CHECK(pebs_beside, .name = "pebs.beside", .needs = has_pebs,
      .about = "Two precise events and a plain one share the interrupt, and each gets its own "
               "samples")
{
	const uint64_t period = pebs_period_past_skid(PERIOD), events = PERIODS * period;
	struct event_attr attr = pebs_loop_attr(period);

	attr.batch = 2;

	struct event *first = open_here(attr);
	const struct event_attr plain_attr = plain_twin(attr, period * 3 / 4);
	struct event *plain = open_or_skip(&plain_attr, NULL);

	attr.period = period * 3 / 5;

	struct event *second = pebs_can_open(attr) ? open_here(attr) : NULL;

	event_start(first);
	event_start(plain);
	if (second)
		event_start(second);
	pebs_loop(pebs_turns_for(&attr, events));
	event_stop(first);
	event_stop(plain);
	if (second) {
		event_stop(second);
		expect_samples(second, events, "a second precise event");
	}
	expect_samples(first, events, "a precise event");
	expect_samples(plain, events, "a plain event");
}
