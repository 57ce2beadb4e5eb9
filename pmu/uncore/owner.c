/* Which CPU owns each set of counters. */
#include "arch/x86/cpu/cpu.h"
#include "pmu/uncore/private.h"

static struct cpuset parked, parked_for_good;

bool uncore_set_has(const struct uncore_set *set, unsigned cpu)
{
	return cpuset_has(&set->pmu->pmu.cpus, cpu) &&
	       uncore_domain(set->pmu->box.type, &cpu_by_number(cpu)->topology) == set->domain;
}

static bool is_available(unsigned cpu)
{
	return cpuset_has(&online_cpus, cpu) && !cpuset_has(&parked, cpu) &&
	       !cpuset_has(&parked_for_good, cpu);
}

static unsigned choose_owner(const struct uncore_set *set)
{
	for_each_cpu(cpu, &set->pmu->pmu.cpus)
		if (is_available(cpu) && uncore_set_has(set, cpu))
			return cpu;
	return set->owner;
}

static void hand_over(struct uncore_set *set)
{
	struct cpuset *cpumask = &set->pmu->pmu.cpumask;

	cpuset_remove(cpumask, set->owner);
	set->owner = choose_owner(set);
	cpuset_add(cpumask, set->owner);
	for (unsigned i = 0; i < UNCORE_MAX_COUNTERS; i++)
		if (set->holders[i])
			set->holders[i]->event.cpu = set->owner;
}

static void replace_owners(bool all)
{
	for_each_uncore_set(set)
		if (all || !is_available(set->owner))
			hand_over(set);
}

void uncore_park(unsigned cpu)
{
	cpuset_add(&parked, cpu);
	replace_owners(false);
}

void uncore_park_others(const struct cpuset *kept)
{
	for_each_cpu(cpu, &online_cpus)
		if (!cpuset_has(kept, cpu))
			cpuset_add(&parked_for_good, cpu);
	replace_owners(false);
}

void uncore_restore_owners(void)
{
	const bool any_parked = cpuset_next(&parked, 0) < MAX_CPUS;

	parked = (struct cpuset){0};
	replace_owners(any_parked);
}
