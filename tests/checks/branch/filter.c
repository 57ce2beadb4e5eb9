#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/cpu/symbols.h"
#include "arch/x86/cpu/user.h"
#include "tests/checks/branch/registers.h"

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

/* Fails the test, with the value of the filter, unless one of the tries succeeds under it. */
static void expect_under(struct branch_filter filter, const char *about,
                         bool (*try)(void *context, struct error *error))
{
	struct error error;
	char what[96];

	REQUIRE(branch_acquire(&filter, &error), "%s", error.text);
	snprintf(what, sizeof(what), "%s = %#" PRIx64 " (%s)", branch_names()->filter,
	         branch_program()->control, about);
	expect_in_some_try(what, try, NULL);
	branch_release();
}

CHECK(lbr_filter_type, .name = "lbr.filter.type", .needs = has_type_filter,
      .about = "Each type of branch can be recorded alone, and can be left out alone")
{
	struct branch_filter filter = {.kernel = true, .user = true};
	char about[32];

	for (enum branch_type type = BRANCH_CONDITIONAL; type <= BRANCH_FAR; type++) {
		filter.types = BIT(type);
		snprintf(about, sizeof(about), "only %s", branch_type_name(type));
		expect_under(filter, about, type == BRANCH_FAR ? try_far : try_types);
		filter.types = BRANCH_ANY_TYPE & ~BIT(type);
		snprintf(about, sizeof(about), "all but %s", branch_type_name(type));
		expect_under(filter, about, try_types);
		expect_under(filter, about, try_far);
	}
}

static const char *has_ring_filter(void)
{
	return has_running_branch_records()
	               ?: branch_caps()->ring_filter
	                  ? NULL
	                  : "this CPU's branch records have no ring filter";
}

/*
 * A branch belongs to the ring that it ends in. The manuals of the first filters, which are also
 * the coarse ones, leave that open, so there a branch between two rings may or may not be recorded.
 */
static bool has_none_within(const struct branch_stack *stack, bool ring_3, struct error *error)
{
	for (unsigned age = 0; age < stack->count; age++) {
		const struct branch_entry *entry = &stack->at[age];

		if (is_user_address(entry->from) != ring_3 && branch_caps()->jump_filter_hits_calls)
			continue;
		if (is_user_address(entry->to) == ring_3 && entry->path != BRANCH_PATH_WRONG)
			return refuse(error, "entry %u, from %s, ends in ring %u", age,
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

/* The last two get only indirect jumps and far branches, so that the chain is not pushed out. */
static bool has_jumps_of(bool ring_3, struct branch_stack *stack, struct error *error)
{
	const struct path_match match = {.path = &lbr_chain_path,
	                                 .types = BIT(BRANCH_INDIRECT_JUMP),
	                                 .in_ring_3 = ring_3,
	                                 .least = !branch_caps()->jump_filter_hits_calls};

	branch_clear();
	branch_resume();
	lbr_chain(1);
	user_call(lbr_chain, 1);
	branch_pause();
	branch_read(stack);
	return path_matches(&match, stack, error);
}

static bool try_kernel_only(void *context, struct error *error)
{
	struct branch_stack stack;

	(void)context;
	return has_jumps_of(false, &stack, error) && has_none_within(&stack, true, error);
}

static bool try_both_rings(void *context, struct error *error)
{
	struct branch_stack stack;

	(void)context;
	return has_jumps_of(true, &stack, error);
}

CHECK(lbr_filter_ring, .name = "lbr.filter.ring", .needs = has_ring_filter,
      .about = "The same code runs in ring 0 and in ring 3, and only the chosen ring is recorded")
{
	const unsigned few = BIT(BRANCH_INDIRECT_JUMP) | BIT(BRANCH_FAR);

	expect_under((struct branch_filter){.types = BRANCH_ANY_TYPE, .user = true}, "ring 3 only",
	             try_user_only);
	expect_under((struct branch_filter){.types = few, .kernel = true}, "ring 0 only",
	             try_kernel_only);
	expect_under((struct branch_filter){.types = few, .kernel = true, .user = true},
	             "both rings", try_both_rings);
}
