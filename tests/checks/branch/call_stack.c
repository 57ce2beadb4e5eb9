/* Call-stack mode, and a call stack for each of two contexts. */
#include "arch/x86/cpu/layout.h"
#include "tests/checks/branch/match.h"

/* Frames that the code at a nest's bottom may add, and so push out of a full stack. */
#define OWN_FRAMES 4
#define SWITCHES 4

struct context {
	const struct known_path *nest;
	unsigned levels;
	bool wrong;
	struct error error; /* the first time that it was wrong */

	struct context *other;
	uint64_t *stack_pointer;
	struct branch_records saved;
};

static const char *has_call_stack(void)
{
	return has_running_branch_records()
	               ?: branch_caps()->call_stack
	                  ? NULL
	                  : "this CPU's branch records have no call-stack mode";
}

static void descend(struct context *context, void (*bottom)(void *context))
{
	const struct known_path *nest = context->nest;

	((nest_level *)nest->at[nest->count - 1 - context->levels].to)(context, bottom);
}

static void inspect(void *argument)
{
	struct context *context = argument;
	const struct path_match match = {
	        .path = context->nest,
	        .least = min_u64(context->levels, branch_caps()->depth - OWN_FRAMES),
	};
	struct branch_stack stack;

	branch_pause();
	branch_read(&stack);
	context->wrong = context->wrong || !path_matches(&match, &stack, &context->error);
	branch_resume();
}

static bool try_nest(void *argument, struct error *error)
{
	struct context *context = argument;
	struct branch_stack stack;

	context->wrong = false;
	branch_clear();
	branch_resume();
	descend(context, inspect);
	branch_pause();
	branch_read(&stack);
	if (context->wrong)
		return refuse(error, "%s", context->error.text);
	return !stack.count ||
	       refuse(error, "%u frames are left after every call has returned", stack.count);
}

static void count_frames(void *argument)
{
	struct context *context = argument;
	struct branch_stack stack;

	branch_pause();
	branch_read(&stack);
	context->wrong = stack.count;
	if (context->wrong)
		refuse(&context->error, "it holds %u calls of ring 0, expected none", stack.count);
}

static bool try_other_ring(void *argument, struct error *error)
{
	struct context *context = argument;

	branch_clear();
	branch_resume();
	descend(context, count_frames);
	return !context->wrong || refuse(error, "%s", context->error.text);
}

static unsigned wrapping_levels(void)
{
	return branch_caps()->depth + 7;
}

CHECK(lbr_call_stack, .name = "lbr.call-stack", .needs = has_call_stack,
      .about = "In call-stack mode the records are the calls that have not returned")
{
	struct context context = {.nest = &lbr_nest_a_path, .levels = 3};

	test_acquire_branches(BIT(BRANCHES_STACK));
	expect_in_some_try("a shallow stack", try_nest, &context);
	context.levels = wrapping_levels();
	expect_in_some_try("a wrapped stack", try_nest, &context);
	branch_release();

	test_acquire_branches(BIT(BRANCHES_STACK) | BIT(BRANCHES_KERNEL));
	context.nest = &lbr_nest_b_path;
	expect_in_some_try("a stack of indirect calls in ring 0", try_nest, &context);
	branch_release();

	test_acquire_branches(BIT(BRANCHES_STACK) | BIT(BRANCHES_USER));
	expect_in_some_try("a stack for ring 3", try_other_ring, &context);
}

/* A new context begins with the records paused, as if it were in here. */
static void switch_away(struct context *context)
{
	branch_pause();
	branch_save(&context->saved);
	branch_restore(&context->other->saved);
	lbr_swap_stacks(&context->stack_pointer, context->other->stack_pointer);
	branch_resume();
}

static void take_turns(void *context)
{
	for (unsigned i = 0; i < SWITCHES; i++) {
		switch_away(context);
		inspect(context);
	}
}

static struct context first, second;

/* It never returns: the first context ends the test while this one is switched away. */
static void second_begins(void)
{
	branch_resume();
	descend(&second, take_turns);
}

static bool try_switching(void *second_stack, struct error *error)
{
	uint64_t *return_slot = (uint64_t *)((char *)second_stack + STACK_SIZE) - 2;

	*return_slot = (uintptr_t)second_begins;
	first = (struct context){.nest = &lbr_nest_a_path, .levels = 4, .other = &second};
	second = (struct context){.nest = &lbr_nest_b_path,
	                          .levels = wrapping_levels(),
	                          .other = &first,
	                          .stack_pointer = return_slot - SWAPPED_REGISTERS};
	branch_clear();
	branch_resume();
	descend(&first, take_turns);
	branch_pause();
	if (first.wrong)
		return refuse(error, "the shallow one: %s", first.error.text);
	return !second.wrong || refuse(error, "the wrapped one: %s", second.error.text);
}

CHECK(lbr_context_switch, .name = "lbr.context-switch", .needs = has_call_stack,
      .about = "Two contexts that switch back and forth each keep their own call stack")
{
	test_acquire_branches(BIT(BRANCHES_STACK));
	expect_in_some_try("two call stacks", try_switching, test_memory(STACK_SIZE));
}
