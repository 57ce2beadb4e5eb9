/* The PEBS driver: thresholds, the way from the buffer to the rings, and events side by side. */
#include "tests/drivers/support.h"
#include "tests/rig/pebs_records.h"

#define PERIOD 503
#define SLACK_RECORDS 16

static size_t record_size(uint64_t groups)
{
	return 8 * pebs_record_qwords(pebs_caps()->format, groups);
}

static struct event *open_batched(uint32_t batch, size_t ring_slots)
{
	struct event_attr attr = pebs_loop_attr(PERIOD);

	attr.batch = batch;
	attr.ring_slots = ring_slots;
	return open_here(attr);
}

static void run_periods(const struct event *event, uint64_t periods)
{
	pebs_loop(pebs_turns_for(&event->attr, periods * event->period.length));
}

static void expect_threshold(struct event *event, uint64_t records, const char *what)
{
	event_start(event);
	expect_that(pebs_buffer().threshold,
	            exactly(records * record_size(pebs_event_of(event)->groups)),
	            "the threshold %s", what);
	event_close(event);
}

CHECK(thresholds, .name = "driver.pebs.thresholds", .needs = has_pebs,
      .about = "The threshold is the batch, a quarter of the ring, or what the buffer holds")
{
	const bool has_time = pebs_caps()->format >= PEBS_FORMAT_TSC;
	struct event_attr with_branches = pebs_loop_attr(PERIOD);

	expect_threshold(open_batched(5, 0), 5, "of a batch");
	expect_threshold(open_batched(0, 64), has_time ? 16 : 1, "by the ring");
	expect_threshold(open_batched(0, 2), 1, "by a tiny ring");
	expect_threshold(open_batched(PEBS_WHOLE_BUFFER, 0),
	                 PEBS_BUFFER_SIZE / record_size(0) - SLACK_RECORDS, "of a huge batch");
	with_branches.batch = 0;
	with_branches.branches = BIT(BRANCHES_ANY);
	if (pebs_can_open(with_branches))
		expect_threshold(open_here(with_branches), 1, "with branch records");
}

CHECK(mixed_sizes, .name = "driver.pebs.mixed-sizes", .needs = has_pebs,
      .about = "The earliest batch sets the threshold, by the size that its records will have")
{
	struct event_attr attr = pebs_loop_attr(1000000);

	if (!pebs_caps()->groups)
		test_skip("all records have one size");

	struct event *basic = open_batched(3, 0);

	attr.record_groups = PEBS_GROUP_MEMORY;
	attr.batch = 2;

	struct event *with_memory = open_here(attr);

	attr.record_groups = PEBS_GROUP_REGISTERS;
	attr.batch = 50;
	event_start(open_here(attr));
	event_start(basic);
	EXPECT_EQ(pebs_buffer().threshold, 3 * record_size(0));
	event_stop(basic);
	event_start(with_memory);
	/* In the debug store, every record that is more than basic has all the groups. */
	EXPECT_EQ(pebs_buffer().threshold,
	          2 * record_size(pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL
	                                  ? PEBS_GROUP_MEMORY
	                                  : PEBS_GROUP_MEMORY | PEBS_GROUP_REGISTERS));
}

CHECK(nothing_counted, .name = "driver.pebs.nothing", .needs = has_pebs,
      .about = "A new buffer is empty, and an event that never happens has a total of 0")
{
	struct event_attr attr = pebs_loop_attr(PERIOD);

	attr.exclude_kernel = true;

	struct event *event = open_here(attr);

	EXPECT_EQ(pebs_buffer().written | pebs_buffer().drained | *pebs_buffer().start, 0);
	event_start(event);
	run_periods(event, 2);
	EXPECT_EQ(event_read(event), 0);
	event_stop(event);
	EXPECT_EQ(event_read(event) + ring_count(&event->ring), 0);
}

/* Returns how many of the ring's samples lie in the loop. */
static uint64_t take_samples(struct event *event, uint64_t *last_tsc)
{
	uint64_t count = 0;

	for_each_sample(sample, &event->ring) {
		uint64_t ip;

		EXPECT_EQ(event_sample_ip(event, sample, &ip), pebs_is_exact(pebs_caps()));
		if (pebs_caps()->format >= PEBS_FORMAT_TSC)
			EXPECT_RANGE(sample->tsc, *last_tsc + 1, tsc_now());
		else
			EXPECT_RANGE(sample->tsc, *last_tsc, tsc_now());
		*last_tsc = sample->tsc;
		count += is_in_pebs_loop(ip);
	}
	return count;
}

CHECK(batches, .name = "driver.pebs.batches", .needs = has_pebs,
      .about = "Batches of any size reach the ring whole and in order, round its end too")
{
	static const uint32_t sizes[] = {1, 3, 4, 7, 8, 13};

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct event *event = open_batched(sizes[i], 32);
		const uint64_t nmis = nmi_counts_now().sample;
		uint64_t last_tsc = tsc_now();
		uint64_t in_loop = 0;

		for (unsigned round = 0; round < 5; round++) {
			event_start(event);
			run_periods(event, 27);
			event_stop(event);
			in_loop += take_samples(event, &last_tsc);
		}
		expect_that(event->ring.head, within(1, event_read(event) / PERIOD),
		            "the samples in batches of %u", sizes[i]);
		expect_that(in_loop, between(5 * 27 - 25, event->ring.head), "those in the loop");
		expect_that(nmi_counts_now().sample - nmis,
		            within(sizes[i] > 1 ? 5 : 25, 5 * (27 / sizes[i])), "their interrupts");
		EXPECT_EQ(event->ring.dropped + event->discarded + event->lower_bound, 0);
		event_close(event);
		nmi_settle();
	}
}

CHECK(batch_past_ring, .name = "driver.pebs.full-ring", .needs = has_pebs,
      .about = "A batch that the ring cannot hold fills it, and the rest count as dropped")
{
	struct event *event = open_batched(PEBS_WHOLE_BUFFER, 16);
	uint64_t last_tsc = tsc_now();

	for (unsigned round = 0; round < 2; round++) {
		event_start(event);
		run_periods(event, round ? 32 : 6);
		event_stop(event);
	}
	EXPECT_EQ(take_samples(event, &last_tsc), 16);
	EXPECT_EQ(event->ring.dropped, event_read(event) / PERIOD - 16);
	EXPECT(!event->lower_bound, "a full ring has made the total a lower bound");
}

/* With no interrupt to empty the buffer. */
static void expect_undrained(uint64_t periods, uint64_t samples, bool lost)
{
	struct event *event = open_batched(PEBS_WHOLE_BUFFER, 4096);

	event_start(event);
	apic_write(APIC_LVT_PERFORMANCE, APIC_NMI | APIC_MASKED);
	run_periods(event, periods);
	event_stop(event);
	EXPECT_EQ(ring_count(&event->ring), samples);
	EXPECT_EQ(event->ring.dropped, lost);
	EXPECT_EQ(event->lower_bound, lost);
	event_close(event);
}

CHECK(lost_records, .name = "driver.pebs.lost", .needs = has_pebs,
      .about = "A buffer that fills up, or holds nonsense, is booked as a loss")
{
	const uint64_t room = PEBS_BUFFER_SIZE / record_size(0);

	expect_undrained(room - 1, room - 1, false);
	expect_undrained(room + 3, room, true);
	if (pebs_caps()->format < PEBS_FORMAT_ADAPTIVE)
		return;

	struct event *event = open_batched(PEBS_WHOLE_BUFFER, 0);

	event_start(event);
	run_periods(event, 3);
	pebs_buffer().start[2 * record_size(0) / 8] = UINT64_MAX;
	event_stop(event);
	EXPECT_EQ(ring_count(&event->ring), 2);
	EXPECT(event->lower_bound && event->ring.dropped == 1, "a broken record is no loss");
}

CHECK(side_by_side, .name = "driver.pebs.side-by-side", .needs = has_pebs,
      .about = "Two events get their own records, and one goes on when the other closes")
{
	struct event *loads = try_open(attr_of("mem-loads/period=1009,batch=9/"), NULL);
	struct event *stores = try_open(attr_of("mem-stores/period=701,batch=5/"), NULL);
	static uint64_t loaded, stored;

	if (!loads || !stores)
		test_skip("this core cannot record loads beside stores");
	event_start(loads);
	workload_load(3 * 1009 + 500, &loaded);
	event_start(stores);
	EXPECT_EQ(pebs_buffer().threshold, 5 * record_size(pebs_event_of(stores)->groups));
	for (unsigned i = 0; i < 10; i++) {
		workload_load(2 * 1009, &loaded);
		workload_store(2 * 701, &stored);
	}
	event_stop(stores);
	EXPECT_EQ(pebs_buffer().threshold, 9 * record_size(pebs_event_of(loads)->groups));
	EXPECT_NEAR(ring_count(&stores->ring) + stores->discarded, event_read(stores) / 701, 1);

	uint64_t own = 0;

	for_each_sample(sample, &stores->ring)
		own += pebs_sample_address(stores, sample) == (uintptr_t)&stored;
	EXPECT_RANGE(own, 17, 22);
	event_close(stores);

	const uint64_t so_far = event_read(loads);

	workload_load(10 * 1009, &loaded);
	event_stop(loads);
	EXPECT_RANGE(event_read(loads) - so_far, 4 * 1009, 11 * 1009);
	own = 0;
	for_each_sample(sample, &loads->ring)
		own += pebs_sample_address(loads, sample) == (uintptr_t)&loaded &&
		       pebs_sample_access(loads, sample).latency;
	EXPECT_NEAR(own, event_read(loads) / 1009, 3);
	EXPECT_RANGE(own, 10, 36);
}

CHECK(one_record, .name = "driver.pebs.one-record", .needs = has_pebs,
      .about = "A record that names two counters goes to both, but before format 3 to neither")
{
	struct event *first = open_batched(PEBS_WHOLE_BUFFER, 0);
	struct event *second = try_open(first->attr, first);
	const bool certain = pebs_caps()->format >= PEBS_FORMAT_TSC;

	if (!second)
		test_skip("only one counter can record");
	event_start(first);
	run_periods(first, 10);
	event_stop(first);
	for_each_in_group(event, first) {
		EXPECT_EQ(ring_count(&event->ring), certain ? 10 : 0);
		EXPECT_EQ(event->discarded, certain ? 0 : 10);
		EXPECT_NEAR(event_read(event), 10 * PERIOD, PERIOD / 2);
	}
}

static const char *has_load_latency(void)
{
	return has_pebs() ?: pebs_caps()->model->loads ? NULL : "this PEBS has no load latency";
}

CHECK(one_ldlat, .name = "driver.pebs.ldlat", .needs = has_load_latency,
      .about = "A CPU has one ldlat while any event uses it, and a helper runs with its event")
{
	struct event *first = must_open("mem-loads/ldlat=30/", NULL);
	const unsigned counters = 1 + (pebs_caps()->model->loads_helper != 0);

	EXPECT_EQ(rdmsr(MSR_PEBS_LD_LAT), 30);
	EXPECT_EQ(first->attr.config, pebs_caps()->model->loads);
	EXPECT_EQ(first->attr.period, 1009);
	expect_refusal(attr_of("mem-loads/ldlat=31/"), NULL, "has set it to 30");
	event_start(first);
	EXPECT_EQ(__builtin_popcountll(counters_enabled()), counters);
	event_stop(first);
	EXPECT_EQ(counters_enabled(), 0);

	struct event *plain = try_open(pebs_loop_attr(PERIOD), NULL);

	EXPECT_EQ(plain == NULL, pebs_caps()->model->loads_record_alone);
	expect_refusal(attr_of("mem-loads/ldlat=31/"), NULL, "has set it to 30");
	event_close(first);
	if (plain)
		must_open("mem-loads/ldlat=31/", NULL);
	EXPECT(!pebs_event_of(must_open("instructions", NULL)), "a plain counter records");
}

CHECK(limits, .name = "driver.pebs.limits", .needs = has_pebs,
      .about = "A period that the hardware cannot reload, or no memory, is a refusal")
{
	const struct controls idle = controls_now();
	struct event_attr attr = pebs_loop_attr(INT32_MAX);
	struct event *event = open_here(attr);
	const uint64_t most = pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL
	                              ? INT32_MAX
	                              : event->period.limits.max;

	event_close(event);
	attr.period = most;
	event_close(open_here(attr));
	attr.period++;
	expect_refusal(attr, NULL, "takes a period of up to");
	expect_controls(&idle, "after a refused period");
	leave_memory(8);
	expect_refusal(pebs_counter_attr(__builtin_ctzll(pebs_caps()->counters), PERIOD), NULL,
	               "no memory for the PEBS buffer");
}
