/* The APIC timer against its deadline. */
#include "kernel/test.h"
#include "lib/random.h"
#include "tests/rig/deadline.h"
#include "tests/rig/probe.h"

struct timer_trials {
	struct probe *probe;
	struct deadline_timer timer;
	uint64_t seed;
	uint64_t early; /* interrupts before their deadline, each taken as 0 */
};

static bool trial(void *context, uint64_t values[])
{
	struct timer_trials *trials = context;
	/* The deadline is drawn at random, so that it keeps no phase with the timer's own clock. */
	const uint64_t wait = trials->timer.lead + random_below(&trials->seed, trials->timer.lead);

	probe_expect(trials->probe);
	const uint64_t deadline = deadline_timer_arm(&trials->timer, tsc_now() + wait);

	if (!probe_wait_unfenced(trials->probe))
		return false;
	trials->early += trials->probe->entry_tsc < deadline;
	values[0] = max_u64(trials->probe->entry_tsc, deadline) - deadline;
	return true;
}

static void annotate(void *context, struct record *record)
{
	const struct timer_trials *trials = context;

	record_text(record, "mode", deadline_timer_mode(&trials->timer));
	record_number(record, "early", trials->early);
}

MEASUREMENT(irq_timer, .name = "irq.timer", .needs = deadline_timer_why_not,
            .about = "The APIC timer's interrupt, against its deadline")
{
	struct timer_trials trials = {.probe = probe_attach(&irq_line),
	                              .timer = deadline_timer_open()};

	experiment_run(&(struct experiment){
	        .series = {deadline_timer_series(&trials.timer, "irq.timer",
	                                         2 * trials.timer.lead)},
	        .trial = trial,
	        .annotate = annotate,
	        .context = &trials,
	});
}
