#include "arch/x86/cpu/symbols.h"
#include "arch/x86/cpu/user.h"
#include "tests/checks/branch/match.h"

static const char *has_type_filter(void)
{
	return has_running_branch_records()
	               ?: branch_caps()->type_filter
	                  ? NULL
	                  : "this CPU's branch records have no type filter";
}

static bool try_types(void *context, struct error *error)
{
	const struct branch_program *program = branch_program();
	struct path_match match = {.path = &lbr_chain_path, .types = program->filter.types};
	struct branch_stack stack;

	(void)context;
	branch_clear();
	record_chain();
	branch_read(&stack);
	/* Where jumps cannot be suppressed, they take up to two slots in three. */
	match.least = chain_least(&stack, match.types) / (program->sift_types ? 3 : 1);
	return path_matches(&match, &stack, error);
}

CHECK(lbr_filter_type, .name = "lbr.filter.type", .needs = has_type_filter,
      .about = "A filter for one type of branch records all of that type, and no other")
{
	for (enum branch_type type = BRANCH_CONDITIONAL; type <= BRANCH_RETURN; type++) {
		const struct branch_filter filter = {
		        .types = BIT(type), .kernel = true, .user = true};
		struct error error;

		REQUIRE(branch_acquire(&filter, &error), "%s", error.text);
		expect_in_some_try(branch_type_name(type), try_types, NULL);
		branch_release();
	}
}

static const char *has_ring_filter(void)
{
	return has_running_branch_records()
	               ?: branch_caps()->ring_filter
	                  ? NULL
	                  : "this CPU's branch records have no ring filter";
}

/* Manuals differ on a branch from one ring to the other, so it may or may not be there. */
static bool has_none_within(const struct branch_stack *stack, bool ring_3, struct error *error)
{
	for (unsigned age = 0; age < stack->count; age++) {
		const struct branch_entry *entry = &stack->at[age];

		if (is_user_address(entry->from) == ring_3 &&
		    is_user_address(entry->to) == ring_3 && entry->path != BRANCH_PATH_WRONG)
			return refuse(error, "entry %u, from %s, lies in ring %u", age,
			              symbol_describe(entry->from).text, ring_3 ? 3 : 0);
	}
	return true;
}

static bool try_user_only(void *context, struct error *error)
{
	struct path_match match = {.path = &lbr_chain_path, .in_ring_3 = true};
	struct branch_stack stack;

	(void)context;
	branch_clear();
	branch_resume();
	user_call(lbr_chain, 1);
	lbr_chain(1);
	branch_pause();
	branch_read(&stack);
	match.least = chain_least(&stack, BRANCH_ANY_TYPE);
	return has_none_within(&stack, false, error) && path_matches(&match, &stack, error);
}

/* Indirect jumps only, so that the way to ring 3 and back does not push the chain out. */
static bool try_kernel_only(void *context, struct error *error)
{
	const struct path_match match = {.path = &lbr_chain_path,
	                                 .types = BIT(BRANCH_INDIRECT_JUMP),
	                                 .least = !branch_caps()->jump_filter_hits_calls};
	struct branch_stack stack;

	(void)context;
	branch_clear();
	branch_resume();
	lbr_chain(1);
	user_call(lbr_chain, 1);
	branch_pause();
	branch_read(&stack);
	return has_none_within(&stack, true, error) && path_matches(&match, &stack, error);
}

CHECK(lbr_filter_ring, .name = "lbr.filter.ring", .needs = has_ring_filter,
      .about = "The same code runs in ring 0 and in ring 3, and only the chosen ring is recorded")
{
	test_acquire_branches(BIT(BRANCHES_USER));
	expect_in_some_try("ring 3 only", try_user_only, NULL);
	branch_release();

	test_acquire_branches(BIT(BRANCHES_KERNEL) | BIT(BRANCHES_IND_JMP));
	expect_in_some_try("ring 0 only", try_kernel_only, NULL);
}
