#include "tests/rig/deadline.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/vectors.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/apic_timer.h"
#include "arch/x86/smp/watchdog.h"

#define LEAD (20 * MICROSECOND)
#define CPUID_1_ECX_TSC_DEADLINE BIT(24)

const char *deadline_timer_why_not(void)
{
	return apic_timer_rate.counts ? NULL : "the APIC timer does not count";
}

/* Where arming is slow, as in some guests, a near deadline would pass before the write returned. */
static uint64_t choose_lead(void)
{
	uint64_t quickest = UINT64_MAX;

	for (int i = 0; i < 8; i++) {
		const uint64_t before = tsc_now();

		apic_write(APIC_TIMER_INITIAL, 0);
		quickest = min_u64(quickest, tsc_now() - before);
	}
	return max_u64(tsc_ticks(LEAD), 8 * quickest);
}

struct deadline_timer deadline_timer_open(void)
{
	struct deadline_timer timer = {.by_deadline = cpuid(1, 0).ecx & CPUID_1_ECX_TSC_DEADLINE};

	watchdog_stop();
	timer.lead = choose_lead();
	apic_timer_set(VECTOR_TIMED |
	                       (timer.by_deadline ? APIC_TIMER_DEADLINE : APIC_TIMER_ONE_SHOT),
	               APIC_TIMER_BY_1);
	return timer;
}

uint64_t deadline_timer_arm(const struct deadline_timer *timer, uint64_t deadline)
{
	const struct apic_timer_rate *rate = &apic_timer_rate;

	if (timer->by_deadline) {
		wrmsr(MSR_TSC_DEADLINE, deadline);
		return deadline;
	}
	const uint64_t ticks = deadline - min_u64(tsc_now(), deadline);
	const uint64_t counts =
	        min_u64(max_u64(scale_u64(ticks, rate->counts, rate->ticks), 1), UINT32_MAX);
	const uint64_t counted_ticks = scale_u64(counts, rate->ticks, rate->counts);
	const uint64_t now = tsc_now();

	apic_write(APIC_TIMER_INITIAL, counts);
	/* If the CPU was held up on its way here, the deadline that it missed still stands. */
	if (!ticks || now + counted_ticks > deadline + timer->lead / 4)
		return deadline;
	return now + counted_ticks;
}

const char *deadline_timer_mode(const struct deadline_timer *timer)
{
	return timer->by_deadline ? "tsc-deadline" : "one-shot";
}

struct series deadline_timer_series(const struct deadline_timer *timer, const char *name,
                                    uint64_t longest_wait)
{
	const struct apic_timer_rate *rate = &apic_timer_rate;

	return (struct series){
	        .name = name,
	        .from = timer->by_deadline ? "the TSC deadline"
	                                   : "the one-shot count's calculated end",
	        .to = "irq_entry",
	        .has_error_bound = !timer->by_deadline,
	        /* The calibration's error over the longest wait, and one count for the timer's
	           phase. */
	        .error_bound = scale_u64(longest_wait, rate->tick_error, rate->ticks) +
	                       rate->ticks / rate->counts + 1,
	};
}
