/*
 * Running a function on another CPU, protected and under the watchdog. A CPU with nothing to do
 * halts, and so does one that waits for a call. Each takes one call at a time.
 */
#pragma once

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/trap.h"

void cpu_call_init(void);

/* Runs the function on any online CPU, this one included. If it fails, *fault says how. */
bool cpu_call(unsigned cpu, void (*function)(void *), void *argument, struct fault *fault);

/* The CPUs that have been called since this was last cleared. */
extern struct cpuset called_cpus;

/* The two halves, for another CPU only. If it is offline or busy, starting is a fault here. */
void cpu_call_start(unsigned cpu, void (*function)(void *), void *argument);
bool cpu_call_finish(unsigned cpu, struct fault *fault);

/* With these two, a failure ends the protected call that this CPU is in, with that fault. */
void cpu_call_finish_or_fault(unsigned cpu);

ALWAYS_INLINE void cpu_call_or_fault(unsigned cpu, void (*function)(void *), void *argument)
{
	if (likely(cpu == this_cpu_number())) {
		function(argument);
		return;
	}
	cpu_call_start(cpu, function, argument);
	cpu_call_finish_or_fault(cpu);
}

/* Ends every call that is still running, as after a test that failed halfway. */
void cpu_call_cancel_all(void);

/* Ends a HLT or an MWAIT. */
void cpu_wake(unsigned cpu);

_Noreturn void cpu_serve_calls(void);
