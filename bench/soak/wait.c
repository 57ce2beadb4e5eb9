/* How the CPUs of a soak pass the time. */
#include "bench/soak/soak.h"
#include "kernel/main.h"
#include "lib/random.h"
#include "tests/rig/nmi_target.h"

uint64_t soak_interval(const struct member *member)
{
	return max_u64(member->soak->interval, 2 * member->timer.lead);
}

uint64_t soak_next_interval(struct member *member)
{
	const uint64_t interval = soak_interval(member);

	return interval / 2 + random_below(&member->seed, interval);
}

void soak_idle(struct member *member)
{
	if (options.idle != TARGET_SPIN) {
		sleep_for_interrupt(options.idle, &member->never_written);
		return;
	}
	interrupts_on();
	spin(POLLS_PER_BURST);
	cpu_pause();
	interrupts_off();
}

bool soak_await_timer(struct member *member, struct probe *probe, uint64_t *deadline)
{
	const uint64_t hits = probe->hits;
	bool overdue = false;

	interrupts_off();
	probe_expect(probe);
	*deadline = deadline_timer_arm(&member->timer, *deadline);

	const uint64_t limit = *deadline + tsc_ticks(INTERRUPT_TIMEOUT);

	while (ONCE(probe->hits) == hits && !overdue) {
		soak_idle(member);
		overdue = tsc_now() > limit;
	}
	interrupts_on();
	/* After a long stall the interrupt may be just behind. */
	return ONCE(probe->hits) != hits || probe_wait(probe);
}

void soak_nap(const struct member *member, uint64_t until)
{
	interrupts_off();
	deadline_timer_arm(&member->timer, until);
	halt_for_interrupt();
	interrupts_on();
}

/* With samples=, the stretch can end early. */
void soak_pass_time(struct member *member, uint64_t until)
{
	if (member->next_loader)
		soak_load_step(member);
	else if (member->soak->most_samples != UINT64_MAX)
		soak_nap(member, min_u64(until, tsc_now() + tsc_ticks(MILLISECOND)));
	else
		soak_nap(member, until);
}
