/* A TSC value that another CPU reads on request falls between the request and the answer. */
#include "tests/rig/tsc_offset.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/experiment.h"
#include "kernel/test.h"

#define ROUNDS 100

struct exchange {
	uint64_t asked, answered, tsc;
};

static void answer(void *argument)
{
	struct exchange *exchange = argument;

	for (uint64_t round = 1; round <= ROUNDS; round++) {
		if (!WAIT_UNTIL(ONCE(exchange->asked) == round, INTERRUPT_TIMEOUT))
			return;
		ONCE(exchange->tsc) = tsc_now();
		ONCE(exchange->answered) = round;
	}
}

struct tsc_offset tsc_offset_of(unsigned cpu)
{
	struct exchange *exchange = test_memory(sizeof(*exchange));
	int64_t least = INT64_MIN;
	int64_t most = INT64_MAX;

	cpu_call_start(cpu, answer, exchange);
	for (uint64_t round = 1; round <= ROUNDS; round++) {
		const uint64_t before = tsc_now();

		ONCE(exchange->asked) = round;
		REQUIRE(WAIT_UNTIL(ONCE(exchange->answered) == round, INTERRUPT_TIMEOUT),
		        "CPU %u does not answer", cpu);
		const int64_t above = (int64_t)(exchange->tsc - tsc_now());
		const int64_t below = (int64_t)(exchange->tsc - before);

		least = above > least ? above : least;
		most = below < most ? below : most;
	}
	cpu_call_finish_or_fault(cpu);
	memory_return(exchange, sizeof(*exchange));

	const int64_t ticks = least <= 0 && most >= 0 ? 0 : least / 2 + most / 2;

	return (struct tsc_offset){
	        ticks, max_u64(__builtin_llabs(most - ticks), __builtin_llabs(ticks - least))};
}
