#include "tests/rig/private_state.h"

#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"

static void mark(void *argument)
{
	const struct private_state *state = argument;

	if (state->is_here())
		state->mark();
}

static void take_turn(void *argument)
{
	const struct private_state *state = argument;

	watchdog_feed();
	if (!state->is_here())
		return;
	state->expect_marks();
	state->exercise();
}

static void visit(const struct private_state *state, void (*function)(void *), bool upwards)
{
	for (unsigned i = 0; i < MAX_CPUS; i++) {
		const unsigned cpu = upwards ? i : MAX_CPUS - 1 - i;

		if (cpuset_has(test_usable_cpus(), cpu))
			cpu_call_or_fault(cpu, function, (void *)state);
	}
}

void expect_private_state(const struct private_state *state)
{
	visit(state, mark, true);
	visit(state, take_turn, true);
	visit(state, mark, false);
	visit(state, take_turn, false);
}
