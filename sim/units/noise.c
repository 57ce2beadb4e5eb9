/* Noisy mode's stalls and SMIs. Each unit adds the noise of its own registers. */
#include "sim/core/core.h"

#define STALL_GAP 400 /* cycles, at most */
#define STALL_CYCLES 60
#define SMI_GAP 2000000 /* cycles, at least; at most three times that */
#define SMI_NANOSECONDS 3000

struct noise {
	struct timer stall, smi;
};

static void stall(struct cpu *cpu, void *state)
{
	struct noise *noise = state;

	cpu_stall(cpu, random_below(cpu, STALL_CYCLES), 0);
	timer_set(cpu, &noise->stall, 1 + random_below(cpu, STALL_GAP));
}

static void plan_smi(struct cpu *cpu, struct noise *noise)
{
	timer_set(cpu, &noise->smi, SMI_GAP + random_below(cpu, 2 * SMI_GAP));
}

static void smi(struct cpu *cpu, void *state)
{
	cpu_stall(cpu, SMI_NANOSECONDS, SMI_NANOSECONDS);
	machine_count_smi();
	plan_smi(cpu, state);
}

static bool is_noisy(const struct cpu *cpu G_GNUC_UNUSED)
{
	return machine.options.noisy;
}

static void reset(struct cpu *cpu, void *state)
{
	struct noise *noise = state;

	noise->stall = (struct timer){.fire = stall, .state = noise};
	noise->smi = (struct timer){.fire = smi, .state = noise};
	timer_set(cpu, &noise->stall, STALL_GAP);
	plan_smi(cpu, noise);
}

UNIT(noise_unit, .name = "noise", .present = is_noisy, .state_size = sizeof(struct noise),
     .reset = reset);
