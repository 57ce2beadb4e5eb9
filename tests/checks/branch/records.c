/* What the records hold: addresses, order, depth, cycles and mispredictions. */
#include "kernel/known_code.h"
#include "lib/random.h"
#include "tests/checks/branch/match.h"

static void read_chain(struct branch_stack *stack)
{
	branch_clear();
	record_chain();
	branch_read(stack);
}

static bool ends_with_return(const struct branch_stack *stack, struct error *error)
{
	unsigned age = 0;

	while (age < stack->count && stack->at[age].path == BRANCH_PATH_WRONG)
		age++;
	return (age < stack->count && stack->at[age].from == (uintptr_t)lbr_chain_return) ||
	       refuse(error, "the newest of %u entries is not its return", stack->count);
}

static bool try_chain(void *context, struct error *error)
{
	struct branch_stack *stack = context;

	read_chain(stack);
	return path_matches(&(struct path_match){.path = &lbr_chain_path,
	                                         .least = chain_least(stack, BRANCH_ANY_TYPE)},
	                    stack, error) &&
	       ends_with_return(stack, error);
}

CHECK(lbr_chain_order, .name = "lbr.chain", .needs = has_running_branch_records,
      .about = "A known chain of branches is recorded newest first, with exact addresses and types")
{
	struct branch_stack stack;

	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_in_some_try("the chain", try_chain, &stack);
	if (stack.non_branches && branch_caps()->logs_non_branches)
		test_erratum("1452", "entries marked as no branch, and dropped: %u",
		             stack.non_branches);
	else if (stack.non_branches)
		test_observe("entries marked as no branch, as in erratum 1452: %u",
		             stack.non_branches);
}

static bool try_filling(void *context, struct error *error)
{
	struct branch_stack *stack = context;

	read_chain(stack);

	const unsigned filled = stack->count + stack->non_branches;

	return filled == branch_caps()->depth ||
	       refuse(error, "%u entries, and should be %u", filled, branch_caps()->depth);
}

CHECK(lbr_depth, .name = "lbr.depth", .needs = has_running_branch_records,
      .about = "The stack fills to its full depth, empties when cleared, and stays so while paused")
{
	struct branch_stack stack;

	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_in_some_try("a full stack", try_filling, &stack);

	branch_clear();
	lbr_chain(1);
	branch_read(&stack);
	EXPECT(!stack.count, "%u entries after clearing, with recording off", stack.count);
}

static const char *has_cycles(void)
{
	return has_running_branch_records()
	               ?: branch_caps()->has_cycles
	                  ? NULL
	                  : "this CPU's branch records hold no cycle count";
}

/*
 * Tolerance: a multiplication takes at least one cycle, and two jumps in a row less than them
 * all.
 */
static bool try_gap(void *context, struct error *error)
{
	const struct path_match match = {.path = &lbr_gap_path, .least = lbr_gap_path.count};
	struct branch_stack stack;

	(void)context;
	branch_clear();
	branch_resume();
	lbr_gap();
	branch_pause();
	branch_read(&stack);
	if (!path_matches(&match, &stack, error))
		return false;

	const struct branch_entry *quick = stack.at;

	while (!on_path(&match, quick))
		quick++;

	const struct branch_entry *slow = quick + 1;

	if (!quick->has_cycles || !slow->has_cycles)
		return refuse(error, "they are marked as not valid");
	return (slow->cycles >= GAP_INSTRUCTIONS && quick->cycles < GAP_INSTRUCTIONS) ||
	       refuse(error, "%u for %u multiplications, and %u for none", slow->cycles,
	              GAP_INSTRUCTIONS, quick->cycles);
}

CHECK(lbr_cycles, .name = "lbr.cycles", .needs = has_cycles,
      .about = "A record counts the cycles since the one before")
{
	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_in_some_try("cycle counts", try_gap, NULL);
}

static const char *has_mispredict(void)
{
	return has_running_branch_records()
	               ?: branch_caps()->has_mispredict
	                  ? NULL
	                  : "this CPU's branch records do not mark mispredictions";
}

struct predictions {
	unsigned seen, missed;
};

static void count_predictions(void (*code)(uint64_t), uint64_t argument, const char *branch,
                              struct predictions *predictions)
{
	struct branch_stack stack;

	branch_resume();
	code(argument);
	branch_pause();
	branch_read(&stack);
	for (unsigned age = 0; age < stack.count; age++) {
		if (stack.at[age].from == (uintptr_t)branch &&
		    stack.at[age].path != BRANCH_PATH_WRONG) {
			predictions->seen++;
			predictions->missed += stack.at[age].mispredicted;
		}
	}
}

/* Tolerance: no predictor beats 9 in 10 on random bits, or misses half of a long loop's turns. */
CHECK(lbr_mispredict, .name = "lbr.mispredict", .needs = has_mispredict,
      .about = "A branch on random bits is often marked as mispredicted, and a loop's is not")
{
	struct predictions random = {0}, loop = {0};
	uint64_t seed = tsc_now();

	test_acquire_branches(BIT(BRANCHES_ANY));
	for (unsigned recorded = 0; recorded < 512; recorded += branch_caps()->depth) {
		count_predictions(lbr_toss, random_next(&seed), lbr_toss_branch, &random);
		count_predictions(workload_spin, 200, workload_spin_branch, &loop);
	}
	REQUIRE(random.seen && loop.seen, "the branches were not recorded");
	EXPECT_RANGE(random.missed, random.seen / 10 + 1, random.seen);
	EXPECT_RANGE(loop.missed, 0, loop.seen / 2);
}
