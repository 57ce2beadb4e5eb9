/* Finding an event's PMU, groups, rings, and what is refused. */
#include "tests/drivers/support.h"
#include "tests/rig/pebs_records.h"

static struct pmu *first_of_kind(enum pmu_kind kind)
{
	for_each_pmu(pmu)
		if (pmu->kind == kind && cpuset_has(&pmu->cpus, this_cpu_number()))
			return pmu;
	return NULL;
}

static struct event_attr with_branches(struct event_attr attr)
{
	attr.branches = BIT(BRANCHES_ANY);
	return attr;
}

CHECK(pmu_list, .name = "driver.event.pmus", .scope = ON_BOOT_CPU,
      .about = "PMUs have ids in order, and are found by id, by name and by CPU")
{
	uint32_t id = FIRST_PMU_ID;

	for_each_pmu(pmu) {
		EXPECT_EQ(pmu->id, id++);
		EXPECT(pmu_by_id(pmu->id) == pmu && pmu_by_name(pmu->name) == pmu,
		       "%s is not found", pmu->name);
		EXPECT(pmu->counters && pmu->features && *pmu->features && pmu->formats,
		       "%s is not described", pmu->name);
		for_each_cpu(cpu, &pmu->cpus)
			EXPECT((pmu_core_of(cpu) == pmu) == (pmu->kind == PMU_CORE),
			       "%s and the core PMU of CPU %u", pmu->name, cpu);
	}
	EXPECT(!pmu_by_id(id) && !pmu_by_name("cp"), "a PMU that does not exist is found");
	pmu_explain_absence("one_", "first");
	pmu_explain_absence("two_", "second");
	pmu_explain_absence("one_", "third");
	expect_words(pmu_why_absent("One_0"), "third");
	expect_words(pmu_why_absent("two_"), "second");
	EXPECT(!pmu_why_absent("two"), "a name that is shorter than the prefix is explained");
}

CHECK(refusals, .name = "driver.event.refusals", .needs = has_counters,
      .about = "A request that makes no sense is refused with its reason")
{
	struct event_attr attr = attr_of("cycles/period=5000/");
	struct error error;

	EXPECT(event_find_pmu(&attr, this_cpu_number(), &error) == first_of_kind(PMU_CORE),
	       "cycles do not go to the core PMU");
	expect_refusal(attr_of("type=77/config=1/"), NULL, "no PMU has the id 77");
	expect_refusal((struct event_attr){.type = 1}, NULL, "type");
	expect_refusal(attr_of("cycles/period=1/"), NULL, "period");
	expect_refusal(attr_of("cycles/period=5000,batch=4/"), NULL,
	               "batch is for a precise event");
	expect_refusal(attr_of("cycles/period=5000,ip_only/"), NULL, "ip_only is for ibs_op");
	expect_refusal(attr_of("cycles/no_pause/"), NULL, "no_pause needs");
	expect_refusal(with_branches(attr_of("cycles/period=5000,no_pause/")), NULL,
	               "no_pause needs");
	expect_refusal(attr_of("cycles/period=5000,no_pause/p"), NULL, "no_pause needs");
	expect_refusal(with_branches(attr_of("cycles")), NULL, "a branch stack needs");
	if (first_of_kind(PMU_SAMPLER)) {
		expect_refusal(with_branches(attr_of("ibs_op/period=5000/")), NULL,
		               "a branch stack needs");
		expect_refusal(attr_of("ibs_op/period=5000,no_pause/"), NULL, "no_pause needs");
		expect_refusal(attr_of("ibs_fetch/ip_only/"), NULL, "ip_only is for ibs_op");
	} else {
		expect_refusal((struct event_attr){.type = EVENT_TYPE_RAW, .alias = ALIAS_TOPDOWN},
		               NULL, "topdown stands alone");
	}
}

CHECK(other_pmus, .name = "driver.event.other-pmus", .needs = has_counters,
      .about = "A PMU takes no event that is another kind's, or another CPU's")
{
	struct event *leader = must_open("cycles", NULL);

	for_each_pmu(pmu) {
		const struct event_attr own = {.type = pmu->id};
		const struct event_attr generic = {.type = EVENT_TYPE_HARDWARE,
		                                   .config = (uint64_t)pmu->id << 32};

		if (!cpuset_has(&pmu->cpus, this_cpu_number())) {
			expect_refusal(own, NULL, "is outside");
			continue;
		}
		if (pmu->kind == PMU_CORE)
			continue;
		expect_refusal(generic, NULL, "has no generic events");
		expect_refusal(own, leader, "a group must be on one PMU");
		expect_refusal((struct event_attr){.type = pmu->id, .alias = ALIAS_MEM_LOADS}, NULL,
		               "has no such event");
		if (pmu->kind == PMU_UNCORE)
			expect_refusal((struct event_attr){.type = pmu->id, .precise_ip = 1}, NULL,
			               "cannot be precise");
	}
}

CHECK(groups, .name = "driver.event.groups", .needs = has_counters,
      .about = "A call on any member acts on its whole group, and on no other event")
{
	const struct controls idle = controls_now();
	const uint64_t memory = free_memory();
	struct event *leader = must_open("branches", NULL);
	struct event *second = must_open("instructions", leader);
	struct event *third = must_open("cycles/period=50000/", second);
	struct event *outsider = must_open("branches", NULL);

	EXPECT(third->leader == leader && leader->next_in_group == second &&
	               second->next_in_group == third && !third->next_in_group,
	       "the members are not in the order of their opening");
	event_start(third);
	expect_refusal(attr_of("cycles"), second, "takes no new member");
	event_stop(second);
	event_reset(third);
	EXPECT_EQ(event_read(leader) + event_read(second) + event_read(third), 0);
	count_call(second, workload_spin, 100000);
	EXPECT_NEAR(event_read(leader), 100000, 500);
	EXPECT_NEAR(event_read(second), 200000, 2000);
	EXPECT_EQ(event_read(outsider), 0);

	event_start(outsider);
	event_close(second);
	workload_spin(100000);
	EXPECT_RANGE(event_read(outsider), 100000, 110000);
	event_close_all();
	nmi_settle();
	expect_controls(&idle, "once all are closed");
	EXPECT_EQ(free_memory(), memory);
}

CHECK(group_cpu, .name = "driver.event.group-cpu", .needs = has_counters, .scope = ON_BOOT_CPU,
      .about = "A member on another CPU is refused, and gives its counter back")
{
	const struct event_attr attr = attr_of("branches/counters=1/");
	struct event *leader = open_or_fail(&attr, other_cpu(), NULL);

	expect_refusal(attr, leader, "a group must be on one");
	EXPECT(!leader->next_in_group, "the refused event is in the group");
	open_here(attr);
}

CHECK(rings, .name = "driver.event.rings", .needs = has_counters,
      .about = "A ring has a power of two of slots, and one that finds no memory is refused")
{
	static const uint64_t asked[] = {0, 1, 64, 65};
	static const uint64_t given[] = {EVENT_DEFAULT_RING_SLOTS, 1, 64, 128};
	const struct controls idle = controls_now();
	struct event_attr attr = attr_of("branches/period=5000,counters=1/");

	for (size_t i = 0; i < ARRAY_SIZE(asked); i++) {
		attr.ring_slots = asked[i];

		struct event *event = open_here(attr);

		EXPECT_EQ(event->ring.index_mask + 1, given[i]);
		EXPECT_EQ(event->ring.slot_size, sizeof(struct sample));
		event_close(event);
	}
	leave_memory(2);
	attr.ring_slots = PAGE_SIZE / sizeof(struct sample) + 1;
	expect_refusal(attr, NULL, "no memory for a ring of 512 samples");
	expect_controls(&idle, "after a refusal");
	attr.ring_slots--;
	open_here(attr);
	expect_refusal(attr_of("cycles"), NULL, "no memory for an event");
}

CHECK(most_precise, .name = "driver.event.most-precise", .needs = has_counters,
      .about = "The modifier P gives the highest precision that would not be refused")
{
	static const char *const events[] = {"cycles/period=5000/P", "branch-misses/period=5000/P",
	                                     "instructions/period=5000/P"};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct event_attr attr = attr_of(events[i]);
		struct event *event = open_here(attr);
		const unsigned chosen = event->attr.precise_ip;

		event_close(event);
		attr.most_precise = false;
		for (attr.precise_ip = EVENT_MOST_PRECISE; attr.precise_ip && !pebs_can_open(attr);)
			attr.precise_ip--;
		expect_that(chosen, exactly(attr.precise_ip), "the precision of %s", events[i]);
	}
}
