/* The counter driver: what it writes to the registers, and where it puts events. */
#include "tests/drivers/support.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/probe.h"

static uint64_t select_of(unsigned number)
{
	if (!counter_is_fixed(number))
		return rdmsr(counter_select_msr(counter_caps(), number));
	return rdmsr(MSR_INTEL_FIXED_CONTROL) >> 4 * (number - FIRST_FIXED_COUNTER) &
	       FIXED_CONTROL_FIELD;
}

static unsigned number_of(const struct event *event)
{
	return counter_of(event)->number;
}

static uint64_t general_counters(void)
{
	return this_counter_unit()->usable & GENERAL_COUNTERS;
}

static void expect_select(struct event_attr attr, uint64_t general, uint64_t fixed)
{
	struct event *event = open_here(attr);
	const unsigned number = number_of(event);
	uint64_t ip = 0;

	event_start(event);
	expect_that(select_of(number),
	            exactly_hex(counter_is_fixed(number)
	                                ? fixed
	                                : counter_of(event)->code.config | SELECT_ENABLE | general),
	            "%s", select_name(number).text);
	EXPECT_EQ(counters_enabled(), BIT(number));
	event_stop(event);
	EXPECT_EQ(select_of(number) | counters_enabled(), 0);
	EXPECT(!event_sample_ip(event, &(struct sample){.ip = 7}, &ip) && ip == 7,
	       "a plain counter's sample is called exact, or has lost its address");
	event_close(event);
}

CHECK(selects, .name = "driver.counters.selects", .needs = has_counters,
      .about = "Each counter is given just the rings and the interrupt that were asked for")
{
	for_each_bit(number, busy_counters()) {
		struct event_attr attr = busy_attr(number);

		attr.counters = BIT(number);
		expect_select(attr, SELECT_KERNEL | SELECT_USER, FIXED_KERNEL | FIXED_USER);
		attr.exclude_user = true;
		expect_select(attr, SELECT_KERNEL, FIXED_KERNEL);
		attr.exclude_user = false;
		attr.exclude_kernel = true;
		attr.period = 100000;
		expect_select(attr, SELECT_USER | SELECT_INTERRUPT, FIXED_USER | FIXED_INTERRUPT);
	}
}

static const char *has_pairs(void)
{
	return has_counters()
	               ?: counter_caps()->model->pairs_counters ? NULL
	                                                        : "no event takes two";
}

CHECK(pairs, .name = "driver.counters.pairs", .needs = has_pairs,
      .about = "A paired event holds the next counter too, and loads and stops it")
{
	static const char *const events[] = {"rff03/counters=4/", "rff03/counters=4,period=5000/"};
	const struct controls idle = controls_now();

	for (size_t samples = 0; samples < ARRAY_SIZE(events); samples++) {
		struct event *event = must_open(events[samples], NULL);

		expect_refusal(attr_of("cycles/counters=8/"), NULL, "does not fit");
		set_value(3, 77);
		event_start(event);
		EXPECT_EQ(select_of(3), AMD_MERGE_SELECT);
		EXPECT_EQ(value_of(3), samples ? AMD_MERGE_PRELOAD : 0);
		EXPECT_EQ(counters_enabled(), BIT(2) | BIT(3));
		event_close(event);
		expect_controls(&idle, events[samples]);
	}
}

CHECK(paired_samples, .name = "driver.counters.paired-samples", .needs = has_pairs,
      .about = "Both counters of a pair are loaded again after each sample")
{
	struct event *event = must_open("rff03/counters=4,period=5000/", NULL);

	/* The kernel makes no floating-point operation, so the overflow is put there by hand. */
	if (counter_caps()->status_msr)
		test_skip("the handler would want a bit of the status too");
	event_start(event);
	set_value(2, 7);
	set_value(3, 0);
	send_nmi_to_self();
	EXPECT_EQ(value_of(2), -UINT64_C(4993) & counter_of(event)->value_mask);
	EXPECT_EQ(value_of(3), AMD_MERGE_PRELOAD);
	EXPECT_EQ(ring_count(&event->ring), 1);
}

CHECK(moving, .name = "driver.counters.moving", .needs = has_counters,
      .about = "An event is moved to make room, unless it runs or is pinned")
{
	struct event_attr narrow = attr_of("branches");
	struct event *free_to_move = open_here(narrow);
	const unsigned first = number_of(free_to_move);

	narrow.counters = BIT(first);
	event_start(free_to_move);
	expect_refusal(narrow, NULL, "beside the 1 events before it: it can use 1 of the");
	event_stop(free_to_move);

	struct event *newcomer = open_here(narrow);

	EXPECT_EQ(number_of(newcomer), first);
	EXPECT(number_of(free_to_move) != first, "two events are on one counter");
	EXPECT_NEAR(count_turns(free_to_move, workload_spin, 1000), 1000, SLACK);
	event_close(newcomer);
	counter_pin(free_to_move);
	narrow.counters = BIT(number_of(free_to_move));
	expect_refusal(narrow, NULL, "does not fit");
}

CHECK(crowd, .name = "driver.counters.crowd", .needs = has_counters,
      .about = "Every general counter can be filled, and a refusal counts them")
{
	const int general = __builtin_popcountll(general_counters());
	const int fixed = __builtin_popcountll(this_counter_unit()->usable & FIXED_COUNTERS);
	struct event *last = must_open("branches", NULL);
	char words[160];

	for (int i = 1; i < general; i++)
		last = must_open("branches", NULL);
	EXPECT_EQ(last->pmu->counters, general + fixed);
	snprintf(words, sizeof(words),
	         "beside the %d events before it: it can use %d of the %d general and 0 of the %d "
	         "fixed counters of %s",
	         general, general, general, fixed, last->pmu->name);
	expect_refusal(attr_of("branches"), NULL, words);
	event_close(last);
	must_open("branches", NULL);
}

static const char *has_offcore(void)
{
	return has_counters()
	               ?: counter_caps()->model->offcore_events[0] ? NULL
	                                                           : "no offcore event";
}

CHECK(offcore, .name = "driver.counters.offcore", .needs = has_offcore,
      .about = "Each offcore event gets a response register, and the event code of it")
{
	const struct counter_model *model = counter_caps()->model;
	struct event_attr attr = {.type = EVENT_TYPE_RAW, .config = model->offcore_events[0]};
	struct event *events[OFFCORE_REGISTERS] = {0};
	unsigned count = 0;
	char words[64];

	attr.config1 = BIT(63) | BIT(62) | BIT(61);
	if (!wrmsr_guarded(model->offcore_msr, attr.config1))
		expect_refusal(attr, NULL, "does not take the value 0xe000000000000000");
	attr.config |= SELECT_EDGE;
	for (; count < OFFCORE_REGISTERS && model->offcore_events[count]; count++) {
		attr.config1 = count + 1;
		events[count] = open_here(attr);
		EXPECT_EQ(rdmsr(model->offcore_msr + count), count + 1);
		EXPECT_EQ(counter_of(events[count])->code.config,
		          model->offcore_events[count] | SELECT_EDGE);
	}
	snprintf(words, sizeof(words), "has %u offcore response registers", count);
	expect_refusal(attr, NULL, words);
	event_close(events[0]);
	attr.config1 = 7;
	open_here(attr);
	EXPECT_EQ(rdmsr(model->offcore_msr), 7);
	expect_refusal(attr, NULL, words);
}

static const char *has_frontend(void)
{
	return has_counters()
	               ?: counter_caps()->model->has_frontend_msr ? NULL
	                                                          : "no such register";
}

CHECK(frontend, .name = "driver.counters.frontend", .needs = has_frontend,
      .about = "One event at a time has MSR_PEBS_FRONTEND")
{
	struct event *first = must_open("r1c6/config1=11/", NULL);

	EXPECT_EQ(rdmsr(MSR_INTEL_FRONTEND), 0x11);
	expect_refusal(attr_of("r1c6/config1=12/"), NULL, "one front-end register");
	event_close(must_open("LLC-loads", NULL));
	expect_refusal(attr_of("r1c6/config1=12/"), NULL, "one front-end register");
	event_close(first);
	must_open("r1c6/config1=12/", NULL);
	EXPECT_EQ(rdmsr(MSR_INTEL_FRONTEND), 0x12);
}

CHECK(one_line, .name = "driver.counters.one-line", .needs = has_counters,
      .about = "Sampling events share one kind of interrupt, until the last is closed")
{
	struct event_attr by_vector = attr_of("instructions/period=20000/");
	struct event *first = must_open("branches/period=10000/", NULL);
	struct event *second = must_open("instructions/period=20000/", NULL);

	by_vector.fixed_vector = true;
	expect_refusal(by_vector, NULL, "share one interrupt");
	event_start(first);
	event_start(second);
	workload_spin(105000);
	event_close(second);
	workload_spin(100000);
	event_stop(first);
	EXPECT_EQ(ring_count(&first->ring), 20);
	expect_refusal(by_vector, NULL, "share one interrupt");
	event_close(first);
	nmi_settle();
	first = open_here(by_vector);
	event_close(must_open("cycles", NULL));
	count_call(first, workload_spin, 105000);
	EXPECT_EQ(ring_count(&first->ring), 10);
}

CHECK(wrapping, .name = "driver.counters.wrapping", .needs = has_counters,
      .about = "Polls keep the total of a counter that wraps without an interrupt")
{
	struct event *event = must_open("branches", NULL);
	const struct counter *counter = counter_of(event);

	event_start(event);
	/* Without full-width writes, only a value with 32 bits and their sign can be set. */
	set_value(counter->number, -UINT64_C(5000) & counter->value_mask);
	event_poll(event);
	workload_spin(10000);
	event_poll(event);
	event_stop(event);
	EXPECT_NEAR(event_read(event), counter->value_mask + 5000, 500);
}

CHECK(freezing, .name = "driver.counters.freezing", .needs = has_counter_status,
      .about = "The freeze is set and cleared where there is one, and quiescing clears it")
{
	const uint64_t bit = DEBUGCTL_FREEZE_COUNTERS_ON_PMI;

	for (unsigned i = 0; i < 4; i++) {
		const bool freeze = i < 2;

		EXPECT_EQ(counters_set_freeze(freeze), !freeze || is_intel());
		EXPECT_EQ(rdmsr(MSR_DEBUGCTL) & bit, freeze && is_intel() ? bit : 0);
	}
	counters_set_freeze(true);
	counters_quiesce();
	EXPECT_EQ(rdmsr(MSR_DEBUGCTL) & bit, 0);
}

CHECK(longest, .name = "driver.counters.longest-arming", .needs = has_counters,
      .about = "A period is armed in pieces that every counter it may take can hold")
{
	struct event *event = must_open("instructions/period=0x4000000000000000/", NULL);
	const struct counter *counter = counter_of(event);
	uint64_t most = UINT64_MAX;

	for_each_bit(number, counter->code.counters)
		most = min_u64(most, counter_max_period(counter_caps(), number));
	event_start(event);
	EXPECT_NEAR(-value_of(counter->number) & counter->value_mask, most, 1000);
}
