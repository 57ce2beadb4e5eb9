#include "tests/rig/nmi_target.h"

#include "arch/x86/cpu/c1e.h"
#include "arch/x86/memory/memory.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/test.h"

#define SHALLOW_SETTLE (5 * MICROSECOND)
#define DEEP_SETTLE MILLISECOND
/* A spinning target's turns between PAUSEs. The next NMI normally comes before the first one. */
#define UNPAUSED_TURNS 4096

const char *nmi_target_why_not(enum target_state state)
{
	return state != TARGET_MWAIT || (cpuid(1, 0).ecx & BIT(3))
	               ? NULL
	               : "CPUID lacks MONITOR/MWAIT; turn it on in the firmware, or give the guest "
	                 "cpu-pm=on";
}

/* Without a PAUSE now and then, an emulator would not let the sender run. */
static void spin_until_served(uint64_t served)
{
	const uint64_t *own_count = &THIS_CPU_POINTER(nmi_line)->served;

	for (unsigned turn = 0; turn < UNPAUSED_TURNS; turn++)
		if (ONCE(*own_count) != served)
			return;
	cpu_pause();
}

/* STI lets no interrupt in before the instruction that follows it. */
void sleep_for_interrupt(enum target_state state, const void *never_written)
{
	if (state == TARGET_HLT) {
		halt_for_interrupt();
		return;
	}
	asm volatile("monitor" : : "a"(never_written), "c"(0), "d"(0));
	/* QEMU takes MWAIT for a PAUSE, and holds interrupts off for one more instruction. */
	asm volatile("sti; mwait; nop; cli" : : "a"(options.mwait_hint), "c"(0) : "memory");
}

/* Called with interrupts off. */
static void wait_once(struct nmi_target *target, uint64_t served)
{
	if (target->state != TARGET_SPIN) {
		sleep_for_interrupt(target->state, &target->monitored);
		return;
	}
	interrupts_on();
	spin_until_served(served);
	interrupts_off();
}

static void wait_for_nmis(void *argument)
{
	struct nmi_target *target = argument;
	const uint64_t *own_count = &THIS_CPU_POINTER(nmi_line)->served;
	const struct core_clock began = core_clock_now();
	uint64_t served = UINT64_MAX;

	(void)c1e_promotion(&target->c1e);
	probe_attach_as(&target->probe, &nmi_line, probe_poll);
	interrupts_off();
	while (!ONCE(target->stop)) {
		/*
		 * It touches the sender's cache lines only after an NMI, not while one may be
		 * coming.
		 */
		if (served != ONCE(*own_count)) {
			served = ONCE(*own_count);
			target->clock = core_clock_since(began);
			compiler_barrier();
			ONCE(target->waiting_since) = ONCE(target->probe.hits) + 1;
		}
		wait_once(target, served);
	}
	nmi_detach(&nmi_line, &target->probe.source);
}

struct nmi_target *nmi_target_start(unsigned cpu, enum target_state state)
{
	struct nmi_target *target = test_memory(sizeof(*target));

	target->cpu = cpu;
	target->state = state;
	if (state != TARGET_SPIN)
		target->settle = tsc_ticks(
		        state == TARGET_MWAIT && options.mwait_hint ? DEEP_SETTLE : SHALLOW_SETTLE);
	cpu_call_start(cpu, wait_for_nmis, target);
	REQUIRE(WAIT_UNTIL(ONCE(target->waiting_since), INTERRUPT_TIMEOUT),
	        "CPU %u does not answer", cpu);
	return target;
}

void nmi_target_await(struct nmi_target *target)
{
	/*
	 * An NMI just before HLT leaves the target asleep without having said so. That will
	 * do too.
	 */
	(void)WAIT_UNTIL(ONCE(target->waiting_since) > ONCE(target->probe.hits), 10 * MILLISECOND);
	delay_until(tsc_now() + target->settle);
}

void nmi_target_stop(struct nmi_target *target)
{
	ONCE(target->stop) = true;
	cpu_wake(target->cpu);
	cpu_call_finish_or_fault(target->cpu);
	memory_return(target, sizeof(*target));
}
