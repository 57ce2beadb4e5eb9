/* When records come: the period, the rings, each counter, and beside other events. */
#include <inttypes.h>

#include "arch/x86/cpu/user.h"
#include "kernel/test.h"
#include "pmu/branch/branch.h"
#include "tests/rig/pebs_records.h"

#define PERIOD 10007
#define SHORT_PERIOD 1009
#define PERIODS 12
#define FIXED_EVENT(number) FIELD_PUT(SELECT_UMASK, (number)-FIRST_FIXED_COUNTER + 1)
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

static void expect_records_of(unsigned number)
{
	const bool is_sure = number <= LAST_BUSY_COUNTER;
	struct event_attr attr = pebs_loop_attr(SHORT_PERIOD);
	const uint64_t turns = pebs_turns_for(&attr, PERIODS * SHORT_PERIOD);

	attr.counters = BIT(number);
	if (counter_is_fixed(number)) {
		attr.type = EVENT_TYPE_RAW;
		attr.config = FIXED_EVENT(number);
		attr.period = PERIOD;
	}
	struct event *event = open_here(attr);

	event_start(event);
	pebs_loop(4 * turns);
	event_stop(event);
	if (is_sure)
		expect_that(ring_count(&event->ring), at_least(1), "the records of %s",
		            counter_name(number).text);
	if (ring_count(&event->ring) && pebs_caps()->format >= PEBS_FORMAT_TSC)
		expect_that(pebs_records_drained()->at[0].counters, exactly_hex(BIT(number)),
		            "the applicable counters in a record of %s", counter_name(number).text);
	event_close(event);
}

CHECK(pebs_counters, .name = "pebs.counters", .needs = has_pebs,
      .about = "Each counter that can record does so alone, and its records name it")
{
	for_each_bit(number, pebs_caps()->counters)
		expect_records_of(number);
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
	const uint64_t events = PERIODS * PERIOD;
	struct event_attr attr = pebs_loop_attr(PERIOD);

	attr.batch = 2;

	struct event *first = open_here(attr);
	const struct event_attr plain_attr = plain_twin(attr, PERIOD * 3 / 4);
	struct event *plain = open_or_skip(&plain_attr, NULL);

	attr.period = PERIOD * 3 / 5;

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
