/* Who may open a set of counters, who owns it, and handing it over. */
#include <string.h>

#include "tests/checks/uncore/traffic.h"

static bool is_refused(const struct uncore_set *set, unsigned cpu, struct error *error)
{
	return !event_open(&(struct event_attr){.type = set->pmu->pmu.id}, cpu, NULL, error);
}

/* Every set stays full to the end, so that no two domains can be drawing on one. */
UNCORE_CHECK(uncore_sharing, .name = "uncore.sharing", .needs = uncore_why_absent,
             .about = "The CPUs of a domain draw on one set of counters, which its owner runs")
{
	for_each_usable_set(set) {
		const unsigned other = other_sharer(set);
		const unsigned openers[] = {other < MAX_CPUS ? other : set->owner, set->owner};
		struct error error;

		for (unsigned i = 0; i < set->pmu->box.counters; i++) {
			const struct event *event =
			        open_or_fail(UNCORE_ATTR(set, 0), openers[i % 2], NULL);

			EXPECT(event->cpu == set->owner,
			       SET_FORMAT ": CPU %u's event went to CPU %u", SET_NAME(set),
			       openers[i % 2], event->cpu);
		}
		EXPECT(cpuset_has(&set->pmu->pmu.cpumask, set->owner),
		       SET_FORMAT ": the cpumask lacks the owner", SET_NAME(set));
		EXPECT(is_refused(set, openers[0], &error),
		       SET_FORMAT " takes more events than its %u counters", SET_NAME(set),
		       set->pmu->box.counters);
	}
}

static uint32_t node_of(unsigned cpu)
{
	return cpu_by_number(cpu)->topology.node;
}

static const char *has_groups(void)
{
	for_each_uncore_set(set)
		for_each_cpu(cpu, test_usable_cpus())
			if (uncore_type_of(set)->naming == UNCORE_GROUPED &&
			    node_of(cpu) != node_of(set->owner))
				return NULL;
	return uncore_why_absent()
	               ?: "needs two nodes with memory-controller counters (Zen 4 and later)";
}

static void check_group(const struct uncore_set *set)
{
	struct cpuset node = {0};
	struct error error;
	char list[96];

	for_each_cpu(cpu, &online_cpus)
		if (node_of(cpu) == node_of(set->owner))
			cpuset_add(&node, cpu);
	cpuset_format(&node, list, sizeof(list));
	EXPECT(cpuset_count(&set->pmu->pmu.cpumask) == 1,
	       "%s has CPUs of several nodes in its cpumask", set->pmu->pmu.name);
	for_each_cpu(cpu, test_usable_cpus()) {
		if (cpuset_has(&node, cpu))
			event_close(open_or_fail(UNCORE_ATTR(set, 0), cpu, NULL));
		else if (EXPECT(is_refused(set, cpu, &error),
		                "CPU %u of node %u may open %s, of node %u", cpu, node_of(cpu),
		                set->pmu->pmu.name, node_of(set->owner)))
			EXPECT(strstr(error.text, list), "the refusal does not name CPUs %s: %s",
			       list, error.text);
	}
}

UNCORE_CHECK(uncore_groups, .name = "uncore.groups", .needs = has_groups,
             .about = "Only its node's CPUs may open a UMC; any other is told which those are")
{
	for_each_usable_set(set)
		if (uncore_type_of(set)->naming == UNCORE_GROUPED)
			check_group(set);
}

static void check_hand_over(const struct uncore_set *set, struct lively_event lively)
{
	const struct cpuset *cpumask = &set->pmu->pmu.cpumask;
	const unsigned parked = set->owner, heir = other_sharer(set);
	struct event *event = open_or_fail(UNCORE_ATTR(set, lively.config), parked, NULL);

	event_start(event);
	stir(set);
	const uint64_t before = event_read(event);

	uncore_park(parked);
	EXPECT(event->cpu == heir && cpuset_has(cpumask, heir) && !cpuset_has(cpumask, parked),
	       "%s did not pass from CPU %u to CPU %u", set->pmu->pmu.name, parked, heir);
	stir(set);
	event_stop(event);
	const uint64_t after = event_read(event);

	EXPECT(after >= before + lively.least && after - before < BIT(32),
	       "%s counted %" PRIu64 " on CPU %u, and stood at %" PRIu64 " after more on CPU %u",
	       set->pmu->pmu.name, before, parked, after, heir);
	event_close(event);
	event = open_or_fail(UNCORE_ATTR(set, lively.config), heir, NULL);
	EXPECT(event->cpu == heir, "a new event of %s went to CPU %u, not to its new owner %u",
	       set->pmu->pmu.name, event->cpu, heir);
	event_close(event);
	uncore_restore_owners();
	expect_that(set->owner, exactly(parked), "the owner of %s, once its first CPU is back,",
	            set->pmu->pmu.name);
}

static const char *has_sharers(void)
{
	for_each_usable_set(set)
		if (other_sharer(set) < MAX_CPUS)
			return NULL;
	return uncore_why_absent() ?: "needs two CPUs in one domain";
}

UNCORE_CHECK(
        uncore_hand_over, .name = "uncore.hand-over", .needs = has_sharers,
        .about = "When a set's owner is parked, another CPU takes it over and the count goes on")
{
	unsigned judged = 0;

	for_each_usable_set(set) {
		if (set->pmu->box.index || other_sharer(set) == MAX_CPUS)
			continue;
		const struct lively_event lively = find_lively_event(set, UNCORE_CLOCKS);

		if (lively.least)
			check_hand_over(set, lively);
		judged += lively.least != 0;
	}
	require_judged(judged);
}
