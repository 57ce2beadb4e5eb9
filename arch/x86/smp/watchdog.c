#include "arch/x86/smp/watchdog.h"

#include "arch/x86/cpu/per_cpu.h"
#include "arch/x86/cpu/trap.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/apic_timer.h"

uint64_t watchdog_progress;

static PER_CPU struct {
	uint64_t progress_seen, seen_at, period_ticks;
	bool lenient;
} watchdog;

static void note_progress(void)
{
	THIS_CPU(watchdog).progress_seen = ONCE(watchdog_progress);
	THIS_CPU(watchdog).seen_at = tsc_now();
}

static void on_tick(struct trap_frame *frame)
{
	apic_eoi();
	if (THIS_CPU(watchdog).lenient ||
	    THIS_CPU(watchdog).progress_seen != ONCE(watchdog_progress))
		note_progress();
	else if (tsc_now() - THIS_CPU(watchdog).seen_at > THIS_CPU(watchdog).period_ticks / 2)
		fault_raise(frame, FAULT_TIMEOUT);
}

void watchdog_start_for(uint64_t period)
{
	const uint64_t ticks = tsc_ticks(period);
	const uint64_t counts =
	        scale_u64(ticks, apic_timer_rate.counts, apic_timer_rate.ticks) / 128;

	THIS_CPU(watchdog).period_ticks = ticks;
	note_progress();
	trap_set_handler(VECTOR_WATCHDOG, on_tick);
	apic_timer_set(APIC_TIMER_PERIODIC | VECTOR_WATCHDOG, APIC_TIMER_BY_128);
	apic_write(APIC_TIMER_INITIAL, min_u64(counts, UINT32_MAX));
}

void watchdog_start(void)
{
	watchdog_start_for(WATCHDOG_PERIOD);
}

void watchdog_stop(void)
{
	apic_timer_set(APIC_MASKED | VECTOR_WATCHDOG, APIC_TIMER_BY_128);
}

bool watchdog_set_lenient(bool lenient)
{
	const bool before = THIS_CPU(watchdog).lenient;

	THIS_CPU(watchdog).lenient = lenient;
	return before;
}
