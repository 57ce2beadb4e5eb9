#include "tests/checks/branch/match.h"

#include "arch/x86/cpu/symbols.h"
#include "tests/checks/branch/registers.h"

/* The address as ring 0 sees it. */
static uint64_t linked(const struct path_match *match, uint64_t address)
{
	return match->in_ring_3 ? address + KERNEL_OFFSET : address;
}

bool on_path(const struct path_match *match, const struct branch_entry *entry)
{
	const uint64_t size = match->path->end - match->path->start;

	return linked(match, entry->from) - match->path->start < size &&
	       linked(match, entry->to) - match->path->start < size;
}

/* The latest branch before `index` that should have been recorded. The path is a cycle. */
static size_t step_back(const struct path_match *match, size_t index)
{
	do
		index = (index ?: match->path->count) - 1;
	while (match->types && !(match->types & BIT(match->path->at[index].type)));
	return index;
}

static size_t find_newest(const struct path_match *match, const struct branch_entry *entry)
{
	for (size_t index = 0; match->anywhere && index < match->path->count; index++)
		if (match->path->at[index].from == linked(match, entry->from))
			return index;
	return step_back(match, 0);
}

static bool is_known(const struct path_match *match, size_t index, const struct branch_entry *entry,
                     unsigned age, struct error *error)
{
	const struct known_branch *known = &match->path->at[index];

	if (linked(match, entry->from) == known->from && linked(match, entry->to) == known->to &&
	    entry->type == known->type)
		return true;
	return refuse(error, "entry %u of %s and %s is %s %s -> %s, expected %s %s -> %s", age,
	              branch_names()->from, branch_names()->to, branch_type_name(entry->type),
	              symbol_describe(entry->from).text, symbol_describe(entry->to).text,
	              branch_type_name(known->type), symbol_describe(known->from).text,
	              symbol_describe(known->to).text);
}

bool path_matches(const struct path_match *match, const struct branch_stack *stack,
                  struct error *error)
{
	unsigned matched = 0;
	size_t index = 0;
	bool left_path = false;

	for (unsigned age = 0; age < stack->count; age++) {
		const struct branch_entry *entry = &stack->at[age];

		if (entry->path == BRANCH_PATH_WRONG)
			continue;
		if (!on_path(match, entry)) {
			left_path = matched;
			continue;
		}
		if (left_path)
			return refuse(error,
			              "a branch of other code interrupts the path before entry %u",
			              age);
		index = matched++ ? step_back(match, index) : find_newest(match, entry);
		if (!is_known(match, index, entry, age, error))
			return false;
	}
	return matched >= match->least ||
	       refuse(error,
	              "%u of its %u entries are the code's branches, and at least %u should be",
	              matched, stack->count, match->least);
}

void record_chain(void)
{
	branch_resume();
	lbr_chain(1);
	branch_pause();
}

unsigned chain_least(const struct branch_stack *stack, unsigned types)
{
	const unsigned callers_own = 2;
	unsigned room = branch_caps()->depth - stack->non_branches;

	for (unsigned age = 0; age < stack->count; age++)
		room -= stack->at[age].path == BRANCH_PATH_WRONG;
	room = room > callers_own ? room - callers_own : 1;
	return types == BRANCH_ANY_TYPE ? room : min_u64(room, CHAIN_ROUNDS);
}

static bool ends_with_return(const struct branch_stack *stack, struct error *error)
{
	unsigned age = 0;

	while (age < stack->count && stack->at[age].path == BRANCH_PATH_WRONG)
		age++;
	return (age < stack->count && stack->at[age].from == (uintptr_t)lbr_chain_return) ||
	       refuse(error, "the newest of %u entries is not its return", stack->count);
}

bool try_chain(void *context, struct error *error)
{
	struct branch_stack *stack = context;

	record_chain();
	branch_read(stack);
	return path_matches(&(struct path_match){.path = &lbr_chain_path,
	                                         .least = chain_least(stack, BRANCH_ANY_TYPE)},
	                    stack, error) &&
	       ends_with_return(stack, error);
}

bool try_far(void *context, struct error *error)
{
	struct path_match match = {.path = &lbr_far_path, .types = branch_program()->filter.types};
	struct branch_stack stack;

	(void)context;
	branch_clear();
	branch_resume();
	lbr_far();
	branch_pause();
	branch_read(&stack);
	match.least = min_u64(chain_least(&stack, match.types), FAR_ROUNDS);
	return path_matches(&match, &stack, error);
}

const char *has_branch_freeze(void)
{
	if (has_running_branch_records() || branch_caps()->freeze)
		return has_running_branch_records();
	return "this CPU cannot freeze its branch records";
}

bool expect_in_some_try(const char *what, bool (*try)(void *context, struct error *error),
                        void *context)
{
	struct error error;

	for (unsigned tries = 0; tries < LBR_TRIES; tries++)
		if (try(context, &error))
			return test_held();
	test_fail("%s: %s", what, error.text);
	return false;
}
