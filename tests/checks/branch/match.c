#include "tests/checks/branch/match.h"

#include "arch/x86/cpu/symbols.h"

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
	return refuse(error, "entry %u is %s %s -> %s, and should be %s %s -> %s", age,
	              branch_type_name(entry->type), symbol_describe(entry->from).text,
	              symbol_describe(entry->to).text, branch_type_name(known->type),
	              symbol_describe(known->from).text, symbol_describe(known->to).text);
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
