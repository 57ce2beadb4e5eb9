/* The driver of branch records: their users, and what it makes of a record. */
#include "tests/drivers/support.h"
#include "tests/rig/branch_test.h"

#define PERIOD 5003
#define DEBUGCTL_BTF BIT(1)

static bool is_recording(void)
{
	const struct branch_switch *own = THIS_CPU_POINTER(branch_switch);

	return rdmsr(own->msr) & (own->on & ~own->off & (BIT(0) | AMD_LBR_ENABLE));
}

CHECK(filters, .name = "driver.branch.users", .needs = has_running_branch_records,
      .about = "Users share the records only with the same filter, until the last has gone")
{
	const struct branch_filter first = {.types = BRANCH_ANY_TYPE, .kernel = true, .user = true};
	struct branch_filter others[] = {first, first, first, first, first};
	const struct controls idle = controls_now();
	struct error error;

	others[0].types = BRANCH_ANY_CALL;
	others[1].kernel = false;
	others[2].user = false;
	others[3].call_stack = true;
	others[4].addresses_only = true;
	REQUIRE(branch_acquire(&first, &error), "%s", error.text);
	branch_resume();
	REQUIRE(branch_acquire(&first, &error), "%s", error.text);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		EXPECT(!branch_acquire(&others[i], &error), "filter %zu is taken for the first", i);
		expect_words(error.text, "one branch filter");
	}
	branch_release();
	EXPECT(is_recording(), "one user's release has stopped the other's records");
	branch_release();
	expect_controls(&idle, "after the last user");
	EXPECT(!branch_acquire(&(struct branch_filter){.types = BRANCH_ANY_TYPE}, &error),
	       "a filter of no ring is taken");
	EXPECT(branch_acquire(&others[0], &error), "%s", error.text);
}

CHECK(fresh_start, .name = "driver.branch.fresh", .needs = has_running_branch_records,
      .about = "A first user, and an event that starts, find no record of the one before")
{
	struct event *event = open_here(branch_event_attr(PERIOD, BIT(BRANCHES_ANY)));
	struct branch_stack *stack = test_memory(sizeof(*stack));

	count_call(event, workload_spin, 100);
	event_start(event);
	event_stop(event);
	branch_read(stack);
	for (unsigned age = 0; age < stack->count; age++)
		EXPECT(stack->at[age].from != (uintptr_t)workload_spin_branch,
		       "entry %u is from before the start", age);
	event_close(event);
	test_acquire_branches(BIT(BRANCHES_ANY));
	branch_read(stack);
	EXPECT_EQ(stack->count, 0);
}

static void expect_loop_in_stacks(struct event *event, uint64_t samples)
{
	struct branch_stack *stack = test_memory(sizeof(*stack));

	EXPECT_RANGE(ring_count(&event->ring), samples, samples + 1);
	for_each_sample(sample, &event->ring) {
		branch_sample_stack(event, sample, stack);
		EXPECT_EQ(stack->count + stack->handler_branches + stack->non_branches,
		          branch_caps()->depth);
		for (unsigned age = 0; age < stack->count; age++) {
			EXPECT_EQ(stack->at[age].from, (uintptr_t)workload_spin_branch);
			EXPECT_EQ(stack->at[age].to, (uintptr_t)workload_spin_loop);
			EXPECT_EQ(stack->at[age].type, BRANCH_CONDITIONAL);
		}
	}
}

CHECK(two_events, .name = "driver.branch.two-events", .needs = has_running_branch_records,
      .about = "The records run while any of their events does, and no longer")
{
	struct event *first = open_here(branch_event_attr(PERIOD, BIT(BRANCHES_COND)));
	struct event *second = open_here(branch_event_attr(100 * PERIOD, BIT(BRANCHES_COND)));

	expect_refusal(branch_event_attr(PERIOD, BIT(BRANCHES_ANY)), NULL, "one branch filter");
	EXPECT(!is_recording(), "the records run before any event does");
	event_start(first);
	event_start(second);
	event_stop(second);
	EXPECT(is_recording(), "one event's stop has stopped the other's records");
	event_close(second);
	workload_spin(5 * PERIOD);
	EXPECT(is_recording(), "an interrupt has left the records off");
	event_stop(first);
	EXPECT(!is_recording(), "the records run after the last stop");
	if (branch_caps()->type_filter && branch_caps()->freeze != BRANCH_FREEZE_NONE)
		expect_loop_in_stacks(first, 5);
}

CHECK(no_info, .name = "driver.branch.addresses-only", .needs = has_running_branch_records,
      .about = "A sample that left the INFO registers unread claims no flags and no cycles")
{
	const unsigned words = BIT(BRANCHES_NO_FLAGS) | BIT(BRANCHES_NO_CYCLES);
	struct event *event = open_here(branch_event_attr(PERIOD, words));
	struct branch_stack *stack = test_memory(sizeof(*stack));

	count_call(event, workload_spin, 2 * PERIOD);
	REQUIRE(ring_peek(&event->ring), "no sample came");
	branch_sample_stack(event, ring_peek(&event->ring), stack);

	const struct branch_entry *oldest = &stack->at[stack->count - 1];
	const bool skips = branch_program()->skips_info;

	EXPECT_EQ(oldest->to, (uintptr_t)workload_spin_loop);
	EXPECT_EQ(oldest->has_mispredict, !skips && branch_caps()->has_mispredict);
	EXPECT_EQ(oldest->has_cycles, !skips && branch_caps()->has_cycles);
	if (skips)
		EXPECT_EQ(oldest->cycles, 0);
}

CHECK(other_bits, .name = "driver.branch.other-bits", .needs = has_running_branch_records,
      .about = "A bit of DEBUGCTL that is not the driver's stays as it is")
{
	wrmsr(MSR_DEBUGCTL, DEBUGCTL_BTF);

	struct event *event = open_here(branch_event_attr(PERIOD, BIT(BRANCHES_ANY)));

	event_start(event);
	workload_spin(2 * PERIOD);
	EXPECT_EQ(rdmsr(MSR_DEBUGCTL) & DEBUGCTL_BTF, DEBUGCTL_BTF);
	event_close(event);
	EXPECT_EQ(rdmsr(MSR_DEBUGCTL), DEBUGCTL_BTF);
	wrmsr(MSR_DEBUGCTL, 0);
}

/* Where the hardware has no such filter, the driver applies it. */
CHECK(sifted, .name = "driver.branch.sifted", .needs = has_running_branch_records,
      .about = "A stack holds only the rings and the types that were asked for")
{
	static const unsigned rings[] = {BIT(BRANCHES_KERNEL), BIT(BRANCHES_USER)};
	struct branch_stack *stack = test_memory(sizeof(*stack));

	for (unsigned user = 0; user < 2; user++) {
		test_acquire_branches(rings[user] | BIT(BRANCHES_COND));
		record_spin(100);
		branch_read(stack);
		EXPECT_EQ(stack->count > 0, !user);
		for (unsigned age = 0; age < stack->count; age++)
			EXPECT_EQ(stack->at[age].from, (uintptr_t)workload_spin_branch);
		branch_release();
	}
}

CHECK(brs_rules, .name = "driver.branch.brs", .needs = has_brs,
      .about = "BRS takes one event, of taken branches, on counter 0, with a long period")
{
	const unsigned any = BIT(BRANCHES_ANY);
	struct event_attr other = branch_event_attr(PERIOD, any);
	struct event *bystander = must_open("cycles", NULL);

	other.config |= SELECT_EDGE;
	expect_refusal(other, NULL, "only for the event rc4");
	other = attr_of("branches/period=5003/");
	other.branches = any;
	expect_refusal(other, NULL, "only for the event rc4");
	expect_refusal(branch_event_attr(16, any), NULL, "a period above 16");
	EXPECT_EQ(counter_of(open_here(branch_event_attr(17, any)))->number, 0);
	EXPECT(counter_of(bystander)->number, "another event has kept counter 0");
	expect_refusal(branch_event_attr(PERIOD, any), NULL, "one event at a time");
}
