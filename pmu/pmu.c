#include "pmu/pmu.h"

#include <string.h>
#include <strings.h>

#include "arch/x86/smp/cpu_call.h"

#define MAX_EXPLANATIONS 16

extern const struct pmu_driver pmu_drivers_start[], pmu_drivers_end[];

#define for_each_driver(name)                                                                \
	for (const struct pmu_driver *(name) = pmu_drivers_start; (name) != pmu_drivers_end; \
	     (name)++)

struct pmu *first_pmu;

static struct explanation {
	const char *name_prefix, *why;
} explanations[MAX_EXPLANATIONS];

static void call_step(void *argument)
{
	void (*const *step)(void) = argument;

	(*step)();
}

static void run_step(unsigned cpu, void (*step)(void), void (*on_fault)(const struct fault *fault))
{
	struct fault fault;

	if (step && !cpu_call(cpu, call_step, &step, &fault))
		on_fault(&fault);
}

void pmu_probe_all(void (*on_fault)(const struct fault *fault))
{
	for_each_driver(driver) {
		for_each_cpu(cpu, &online_cpus)
			run_step(cpu, driver->probe, on_fault);
		run_step(0, driver->publish, on_fault);
	}
}

void pmu_quiesce(void)
{
	for_each_driver(driver)
		if (driver->quiesce)
			driver->quiesce();
}

void pmu_register(struct pmu *pmu)
{
	struct pmu **link = &first_pmu;

	pmu->id = FIRST_PMU_ID;
	for (; *link; link = &(*link)->next)
		pmu->id++;
	pmu->next = NULL;
	*link = pmu;
}

void pmu_explain_absence(const char *name_prefix, const char *why)
{
	for (struct explanation *entry = explanations; entry < explanations + MAX_EXPLANATIONS;
	     entry++) {
		if (!entry->name_prefix || strcmp(entry->name_prefix, name_prefix) == 0) {
			*entry = (struct explanation){name_prefix, why};
			return;
		}
	}
}

const char *pmu_why_absent(const char *name)
{
	for (const struct explanation *entry = explanations;
	     entry < explanations + MAX_EXPLANATIONS && entry->name_prefix; entry++)
		if (strncasecmp(name, entry->name_prefix, strlen(entry->name_prefix)) == 0)
			return entry->why;
	return NULL;
}

struct pmu *pmu_by_name(const char *name)
{
	for_each_pmu(pmu)
		if (strcmp(pmu->name, name) == 0)
			return pmu;
	return NULL;
}

struct pmu *pmu_by_id(uint32_t id)
{
	for_each_pmu(pmu)
		if (pmu->id == id)
			return pmu;
	return NULL;
}

struct pmu *pmu_core_of(unsigned cpu)
{
	for_each_pmu(pmu)
		if (pmu->kind == PMU_CORE && cpuset_has(&pmu->cpus, cpu))
			return pmu;
	return NULL;
}
