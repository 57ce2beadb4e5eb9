/* Stacks that come with a counter's samples. */
#include "tests/checks/branch/registers.h"
#include "tests/rig/overflow.h"

#define SHORTEST_PERIOD 1009 /* a prime, so that the samples fall all along the chain */
#define TAKEN_IN_TURN (7 * CHAIN_ROUNDS + 1)
#define BRANCHES_IN_TURN (TAKEN_IN_TURN + CHAIN_ROUNDS)
#define SAMPLES 38
#define MOST_HANDLER_BRANCHES 4 /* before it pauses records that nothing freezes */

struct sampled_chain {
	unsigned samples;
	unsigned right;  /* an unbroken run of the chain that fills the stack */
	unsigned frozen; /* with no branch of the handler's, though the interrupt itself may show */
	unsigned moved;  /* with another top than the sample before */
	struct error last_error;
};

static bool is_right(const struct branch_stack *stack, struct error *error)
{
	const unsigned depth = branch_caps()->depth;
	const unsigned filled = stack->count + stack->non_branches + stack->handler_branches;
	struct path_match match = {.path = &lbr_chain_path, .anywhere = true};

	if (filled != depth)
		return refuse(error, "a stack has %u entries, and should have %u", filled, depth);
	if (stack->handler_branches > MOST_HANDLER_BRANCHES)
		return refuse(error, "a stack has %u branches of the handler, expected 0 to %d",
		              stack->handler_branches, MOST_HANDLER_BRANCHES);
	for (unsigned age = 0; age < stack->count; age++)
		match.least += stack->at[age].path != BRANCH_PATH_WRONG;
	return path_matches(&match, stack, error);
}

/*
 * The counter runs on while its NMI is on the way and the records are frozen. A period must outlast
 * that, or the next stack has no time to fill. It grows by whole turns, whichever branches count.
 */
static uint64_t choose_period(void)
{
	const uint64_t skid = overflow_skid(HARDWARE_BRANCHES);
	uint64_t period = SHORTEST_PERIOD;

	while (period < 4 * skid)
		period += TAKEN_IN_TURN * BRANCHES_IN_TURN;
	return period;
}

static struct sampled_chain sample_chain(void)
{
	const uint64_t period = choose_period();
	const struct event_attr attr = branch_event_attr(period, BIT(BRANCHES_ANY));
	struct event *event = open_or_skip(&attr, NULL);
	struct sampled_chain run = {0};
	struct branch_stack stack;
	uint64_t last_top = 0;

	event_start(event);
	lbr_chain(SAMPLES * period / BRANCHES_IN_TURN);
	event_stop(event);
	for_each_sample(sample, &event->ring) {
		branch_sample_stack(event, sample, &stack);
		run.samples++;
		run.right += is_right(&stack, &run.last_error);
		run.frozen += stack.count && stack.handler_branches <= 1;
		run.moved += stack.count && stack.at[0].from != last_top;
		last_top = stack.count ? stack.at[0].from : 0;
	}
	REQUIRE(run.samples >= 16, "only %u samples came; see the pmc checks", run.samples);
	return run;
}

/* Tolerance: a quarter of the samples may hold other code, such as an interrupt's. */
CHECK(lbr_sample, .name = "lbr.sample", .needs = has_branch_records,
      .about = "Each sample of a known loop carries a fresh, full and unbroken stack of its "
               "branches")
{
	const struct sampled_chain run = sample_chain();

	EXPECT(4 * run.right >= 3 * run.samples, "only %u of %u stacks are right: %s", run.right,
	       run.samples, run.last_error.text);
	EXPECT(2 * run.moved >= run.samples, "only %u of %u stacks differ from the one before",
	       run.moved, run.samples);
}

/* Tolerance: likewise. */
CHECK(lbr_freeze, .name = "lbr.freeze", .needs = has_branch_freeze,
      .about = "A counter's interrupt freezes the records before the handler takes a branch")
{
	const struct sampled_chain run = sample_chain();

	EXPECT(4 * run.frozen >= 3 * run.samples,
	       "only %u of %u stacks have the interrupted code's branch on top", run.frozen,
	       run.samples);
}

CHECK(lbr_shared, .name = "lbr.shared", .needs = has_running_branch_records,
      .about = "Two events with stacks record from the first one's start to the last one's stop")
{
	const struct event_attr attr = branch_event_attr(INT32_MAX, BIT(BRANCHES_ANY));
	struct event *first = open_or_skip(&attr, NULL);
	struct event *second = open_or_skip(&attr, NULL);

	for (unsigned round = 0; round < 2; round++) {
		event_start(first);
		expect_that(is_recording(), exactly(1), "%s, once an event has started,",
		            branch_names()->enable);
		event_start(second);
		event_stop(first);
		expect_that(is_recording(), exactly(1), "%s, while one event of two still runs,",
		            branch_names()->enable);
		event_stop(second);
		expect_that(is_recording(), exactly(0), "%s, once both events have stopped,",
		            branch_names()->enable);
	}
}
