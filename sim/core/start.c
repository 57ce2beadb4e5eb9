/* Gives each CPU its units, and resets everything. */
#include "sim/core/core.h"

static uint64_t scope_id(const struct cpu *cpu, enum scope scope)
{
	const uint32_t ids[] = {
	        [SCOPE_THREAD] = cpu->index,           [SCOPE_CORE] = cpu->id.core,
	        [SCOPE_L3_DOMAIN] = cpu->id.l3_domain, [SCOPE_NODE] = cpu->id.node,
	        [SCOPE_PACKAGE] = cpu->id.package,     [SCOPE_MACHINE] = 0,
	};

	return ids[scope];
}

static struct cpu *first_sharer(const struct cpu *cpu, const struct unit *unit)
{
	struct cpu *first = machine.cpus;

	while (!(first->units & BIT(unit->index)) ||
	       scope_id(first, unit->scope) != scope_id(cpu, unit->scope))
		first++;
	return first;
}

static void attach(struct cpu *cpu, const struct unit *unit)
{
	const struct cpu *first;

	if (unit->present && !unit->present(cpu))
		return;
	cpu->units |= BIT(unit->index);
	first = first_sharer(cpu, unit);
	cpu->states[unit->index] =
	        first == cpu ? g_malloc0(MAX(unit->state_size, 1)) : unit_state(first, unit);
}

void machine_start(const struct emulator *emulator)
{
	machine.emulator = emulator;
	machine.violations = 0;
	machine.caches_warm = false;
	for_each_cpu(cpu) {
		cpu->random = machine.options.seed ^ (uint64_t)cpu->index << 56;
		clock_reset(cpu);
		pipeline_reset(cpu);
		memory_reset(cpu);
		apic_reset(cpu);
		x2apic_reset(cpu);
		for (unsigned i = 0; i < MAX_UNITS && units[i]; i++)
			attach(cpu, units[i]);
	}
	for_each_cpu(cpu)
		for_each_bit(i, cpu->units)
			if (units[i]->reset && first_sharer(cpu, units[i]) == cpu)
				units[i]->reset(cpu, cpu->states[i]);
}
