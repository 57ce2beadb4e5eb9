#include "arch/x86/clock/wait.h"

#include "tests/unit/expect.h"

#define LIMIT (10 * MICROSECOND)

uint64_t tsc_ticks(uint64_t microseconds)
{
	return 1000 * microseconds;
}

/* The machine stands still in the second burst, for ten times the limit. */
static bool comes_after_a_stall(unsigned *polls)
{
	++*polls;
	if (*polls == POLLS_PER_BURST + 1)
		delay(10 * LIMIT);
	return *polls == 5 * POLLS_PER_BURST;
}

Test(wait, a_stall_does_not_use_up_the_time)
{
	unsigned polls = 0;

	expect_eq(WAIT_UNTIL(comes_after_a_stall(&polls), LIMIT), true);
}

Test(wait, it_gives_up_but_not_before_its_time)
{
	const uint64_t began = tsc_now();

	expect_eq(WAIT_UNTIL(false, LIMIT), false);
	expect_that(tsc_now() - began, >=, tsc_ticks(LIMIT));
}
