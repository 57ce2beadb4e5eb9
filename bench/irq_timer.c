/* The APIC timer against its deadline. */
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/apic_timer.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"
#include "lib/random.h"
#include "tests/rig/probe.h"

#define LEAD (20 * MICROSECOND)

struct timer_trials {
	struct probe *probe;
	uint64_t lead; /* TSC ticks from arming to the deadline, at least */
	uint64_t seed;
	uint64_t early; /* interrupts before their deadline, each taken as 0 */
	bool by_deadline;
};

/* The deadline is drawn at random, so that it keeps no phase with the timer's own clock. */
static uint64_t arm(struct timer_trials *timer)
{
	const uint64_t ticks = timer->lead + random_below(&timer->seed, timer->lead);
	const uint64_t counts =
	        max_u64(scale_u64(ticks, apic_timer_rate.counts, apic_timer_rate.ticks), 1);
	const uint64_t counted_ticks =
	        scale_u64(counts, apic_timer_rate.ticks, apic_timer_rate.counts);
	const uint64_t now = tsc_now();

	if (timer->by_deadline) {
		wrmsr(MSR_TSC_DEADLINE, now + ticks);
		return now + ticks;
	}
	apic_write(APIC_TIMER_INITIAL, counts);
	return now + counted_ticks;
}

static bool trial(void *context, uint64_t values[])
{
	struct timer_trials *timer = context;

	probe_expect(timer->probe);
	const uint64_t deadline = arm(timer);

	if (!probe_wait_unfenced(timer->probe))
		return false;
	timer->early += timer->probe->entry_tsc < deadline;
	values[0] = max_u64(timer->probe->entry_tsc, deadline) - deadline;
	return true;
}

static void annotate(void *context, struct record *record)
{
	const struct timer_trials *timer = context;

	record_text(record, "mode", timer->by_deadline ? "tsc-deadline" : "one-shot");
	record_number(record, "early", timer->early);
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

/* The calibration's error over the longest wait, and one count for the timer's phase. */
static uint64_t one_shot_error(uint64_t lead)
{
	const struct apic_timer_rate *rate = &apic_timer_rate;

	return scale_u64(2 * lead, rate->tick_error, rate->ticks) + rate->ticks / rate->counts + 1;
}

static const char *timer_runs(void)
{
	return apic_timer_rate.counts ? NULL : "the APIC timer does not count";
}

MEASUREMENT(irq_timer, .name = "irq.timer", .needs = timer_runs,
            .about = "The APIC timer's interrupt, against its deadline")
{
	struct timer_trials timer = {.probe = probe_attach(&irq_line),
	                             .by_deadline = cpuid(1, 0).ecx & BIT(24)};

	watchdog_stop();
	timer.lead = choose_lead();
	apic_timer_set(VECTOR_TIMED |
	                       (timer.by_deadline ? APIC_TIMER_DEADLINE : APIC_TIMER_ONE_SHOT),
	               APIC_TIMER_BY_1);
	experiment_run(&(struct experiment){
	        .series = {{
	                .name = "irq.timer",
	                .from = timer.by_deadline ? "the TSC deadline"
	                                          : "the one-shot count's calculated end",
	                .to = "irq_entry",
	                .has_error_bound = !timer.by_deadline,
	                .error_bound = one_shot_error(timer.lead),
	        }},
	        .trial = trial,
	        .annotate = annotate,
	        .context = &timer,
	});
}
