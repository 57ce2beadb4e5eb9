/* A PMU for each core type, and the ways in which an event can name one. */
#include <inttypes.h>

#include "kernel/counting.h"
#include "kernel/known_code.h"
#include "kernel/report.h"
#include "kernel/test.h"

#define TURNS UINT64_C(2000)
#define UNUSED_PMU_ID 0x7fff
#define BRANCH_LOADS CACHE_CONFIG(CACHE_BPU, CACHE_READ, CACHE_ACCESS)

static const char *is_hybrid(void)
{
	return has_counters() ?: this_counter_unit()->caps.hybrid ? NULL : "this CPU is not hybrid";
}

static void report_type(const struct pmu *pmu, const struct counter_caps *caps)
{
	struct record *row = report_row("core_types");

	record_text(row, "pmu", pmu->name);
	record_text(row, "core_type", core_type_name(caps->core_type).text);
	record_text(row, "core", caps->model->name);
	record_number(row, "cpus", cpuset_count(&pmu->cpus));
	record_hex(row, "enumerated", caps->enumerated);
	record_hex(row, "counters", caps->counters);
	report_send(row);
}

CHECK(hybrid_types, .name = "hybrid.types", .needs = is_hybrid, .scope = ON_BOOT_CPU,
      .about = "Every CPU has a core PMU, and the CPUs of one PMU have the same type and counters")
{
	for_each_cpu(cpu, &online_cpus) {
		const struct counter_unit *unit = counter_unit_of(cpu);
		const struct pmu *pmu = pmu_core_of(cpu);

		if (!EXPECT(pmu, "CPU %u has no core PMU: %s", cpu, unit->absent))
			continue;

		const unsigned first = cpuset_next(&pmu->cpus, 0);
		const struct counter_caps *usual = &counter_unit_of(first)->caps;

		EXPECT(unit->caps.core_type == usual->core_type &&
		               unit->caps.counters == usual->counters,
		       "CPU %u and CPU %u are both in %s, but differ", first, cpu, pmu->name);
		if (cpu == first)
			report_type(pmu, usual);
	}
}

/* Each of these occurs once in a turn of workload_spin(). */
static const struct event_attr encodings[] = {
        {.type = EVENT_TYPE_HARDWARE_PMU, .config = HARDWARE_BRANCHES},
        {.type = EVENT_TYPE_HARDWARE, .config = HARDWARE_BRANCHES},
        {.type = EVENT_TYPE_HW_CACHE_PMU, .config = BRANCH_LOADS},
        {.type = EVENT_TYPE_HW_CACHE, .config = BRANCH_LOADS},
};

static struct event *open_naming(struct event_attr attr, uint64_t pmu_id, struct error *error)
{
	attr.config |= pmu_id << 32;
	return event_open(&attr, this_cpu_number(), NULL, error);
}

static void check_encoding(const struct event_attr *attr, const struct pmu *own)
{
	struct error error;
	struct event *event = open_naming(*attr, own->id, &error);

	REQUIRE(event, "type %" PRIu32 " is refused by %s: %s", attr->type, own->name, error.text);
	expect_that(count_turns(event, workload_spin, TURNS), within(TURNS / 100, TURNS),
	            "the count of a known loop's branches, by type %" PRIu32 " on %s,", attr->type,
	            own->name);
	event_close(event);
	for_each_pmu(other)
		EXPECT(other == own || !open_naming(*attr, other->id, &error),
		       "type %" PRIu32 " for %s opens on a CPU of %s", attr->type, other->name,
		       own->name);
	EXPECT(!open_naming(*attr, UNUSED_PMU_ID, &error),
	       "type %" PRIu32 " opens with an id that no PMU has", attr->type);
}

CHECK(hybrid_routing, .name = "hybrid.routing", .needs = is_hybrid,
      .about = "A generic event that names this CPU's PMU counts; any other id is refused")
{
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		check_encoding(&encodings[i], pmu_core_of(this_cpu_number()));
}
