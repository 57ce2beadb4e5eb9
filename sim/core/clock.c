/*
 * A CPU's clock and timers.
 *
 * The emulator only counts down, and calls the model when the count runs out. The countdown is set
 * to reach the nearest timer, or to zero while every instruction must be seen. An instruction
 * counts from the moment it starts, and is taken back if it is abandoned.
 */
#include "sim/core/core.h"

#define FAR_AWAY (INT64_MAX / 2)
#define EXIT_NANOSECONDS 1500

struct clock {
	int64_t *countdown;
	uint64_t horizon; /* the instruction count at which the countdown reaches zero */
	uint64_t stalled_cycles, stalled_nanoseconds;
	struct timer *timers; /* soonest first */
	bool stepping;
};

void clock_reset(struct cpu *cpu)
{
	cpu->clock = g_new0(struct clock, 1);
	cpu->clock->countdown = machine.emulator->countdown(cpu->index);
	*cpu->clock->countdown = 0;
}

uint64_t cpu_instructions(const struct cpu *cpu)
{
	return cpu->clock->horizon - *cpu->clock->countdown;
}

uint64_t cpu_cycles(const struct cpu *cpu)
{
	return cpu_instructions(cpu) + cpu->clock->stalled_cycles;
}

uint64_t cpu_reference_cycles(const struct cpu *cpu)
{
	return tsc_ticks(cpu_instructions(cpu) + cpu->clock->stalled_nanoseconds);
}

uint64_t machine_clock(void)
{
	uint64_t total = 0;

	for_each_cpu(cpu)
		total += cpu_instructions(cpu);
	return total;
}

/* Recomputes how far the CPU may run before the model must look again. */
static void reschedule(struct cpu *cpu)
{
	struct clock *clock = cpu->clock;
	int64_t ahead = FAR_AWAY;

	if (clock->stepping || is_watched(cpu))
		ahead = 0;
	else if (clock->timers)
		ahead = MAX((int64_t)(clock->timers->due - cpu_cycles(cpu)), 0);
	clock->horizon = cpu_instructions(cpu) + ahead;
	*clock->countdown = ahead;
}

void timer_cancel(struct cpu *cpu, struct timer *timer)
{
	struct timer **link = &cpu->clock->timers;

	while (*link && *link != timer)
		link = &(*link)->next;
	if (*link)
		*link = timer->next;
}

void timer_set(struct cpu *cpu, struct timer *timer, uint64_t cycles)
{
	struct timer **link = &cpu->clock->timers;

	timer_cancel(cpu, timer);
	timer->due = cpu_cycles(cpu) + MIN(cycles, FAR_AWAY);
	while (*link && (*link)->due <= timer->due)
		link = &(*link)->next;
	timer->next = *link;
	*link = timer;
	reschedule(cpu);
}

void clock_run_timers(struct cpu *cpu)
{
	struct timer *timer;

	while ((timer = cpu->clock->timers) && timer->due <= cpu_cycles(cpu)) {
		cpu->clock->timers = timer->next;
		timer->fire(cpu, timer->state);
	}
}

void cpu_stall(struct cpu *cpu, unsigned cycles, unsigned nanoseconds)
{
	cpu->clock->stalled_cycles += cycles;
	cpu->clock->stalled_nanoseconds += nanoseconds;
	if (nanoseconds)
		machine.emulator->skip_time(nanoseconds);
	reschedule(cpu);
}

void cpu_exit(const struct cpu *cpu)
{
	if (is_guest(cpu))
		machine.emulator->skip_time(EXIT_NANOSECONDS);
}

void clock_count(struct cpu *cpu, int instructions)
{
	cpu->clock->horizon += instructions;
}

void clock_step(struct cpu *cpu, bool stepping)
{
	cpu->clock->stepping = stepping;
	reschedule(cpu);
}

void watch(struct cpu *cpu, const struct unit *unit, enum watch kind, bool on)
{
	const uint32_t watchers = field_replace(cpu->watchers[kind], BIT(unit->index), on);

	if (watchers == cpu->watchers[kind])
		return;
	cpu->watchers[kind] = watchers;
	reschedule(cpu);
	warm_caches();
}
