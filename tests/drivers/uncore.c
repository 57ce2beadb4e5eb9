/* The uncore driver: counters and filters of a box, polling, and the owners of its sets. */
#include <string.h>

#include "arch/x86/clock/tsc.h"
#include "tests/drivers/support.h"
#include "tests/rig/uncore_meter.h"

/* Calls the test with the first set of each type that this CPU owns. */
static void on_each_type(void (*test)(struct uncore_set *set, const struct uncore_box *box))
{
	const struct uncore_type *last = NULL;

	for_each_uncore_set(set) {
		if (set->owner != this_cpu_number() || uncore_type_of(set) == last)
			continue;
		last = uncore_type_of(set);
		test(set, &set->pmu->box);
		event_close_all();
	}
}

static struct event_attr attr_on(const struct uncore_set *set)
{
	return *UNCORE_ATTR(set, uncore_type_of(set)->fixed ? UNCORE_FIXED_EVENT : 1);
}

static void fill_box(struct uncore_set *set, const struct uncore_box *box)
{
	struct event_attr attr = attr_on(set);
	struct event *last = NULL;
	char words[80];

	for (unsigned i = 0; i < box->counters; i++) {
		attr.counters = BIT(i);
		wrmsr(uncore_count_msr(box, i), 77);
		last = open_here(attr);
		EXPECT_EQ(uncore_counter_of(last), i);
		EXPECT_EQ(rdmsr(uncore_count_msr(box, i)), 0);
		EXPECT_EQ(rdmsr(uncore_select_msr(box, i)) & (box->type->enable ?: UINT64_MAX), 0);
		if (i + 1 < box->counters)
			expect_refusal(attr, NULL, "are taken or absent");
	}
	snprintf(words, sizeof(words), "has %u counter%s for CPU %u's domain", box->counters,
	         box->counters == 1 ? "" : "s", this_cpu_number());
	expect_refusal(attr, NULL, words);
	event_close(last);
	EXPECT_EQ(uncore_counter_of(open_here(attr_on(set))), box->counters - 1);
	event_close_all();
	if (!box->type->first_counter_events[0] || box->counters == 1)
		return;
	attr = *UNCORE_ATTR(set, box->type->first_counter_events[0]);
	EXPECT_EQ(uncore_counter_of(open_here(attr)), 0);
	expect_refusal(attr, NULL, "only counter 0");
}

CHECK(counters, .name = "driver.uncore.counters", .needs = uncore_why_absent, .scope = ON_BOOT_CPU,
      .about = "An event gets a zeroed counter that it may use, or the reason why not")
{
	on_each_type(fill_box);
}

static uint64_t filter_of(const struct uncore_box *box)
{
	const uint32_t msr = box->base + box->type->filter_at;

	return rdmsr(msr) | (box->type->filters > 1 ? rdmsr(msr + 1) << 32 : 0);
}

static void share_filter(struct uncore_set *set, const struct uncore_box *box)
{
	const uint64_t filter = box->type->filters > 1 ? BIT(33) | 5 : 5;
	struct event_attr attr = attr_on(set);

	if (!box->type->filters)
		return;

	struct event *before = open_here(attr);

	attr.config1 = filter;

	struct event *first = open_here(attr);
	struct event *second = open_here(attr);
	struct event *after = open_here(attr_on(set));

	EXPECT_EQ(filter_of(box), filter);
	event_close(before);
	attr.config1 = 6;
	expect_refusal(attr, NULL, "share one filter");
	event_close(first);
	EXPECT_EQ(filter_of(box), filter);
	event_close(second);
	EXPECT_EQ(filter_of(box), 0);
	event_close(after);
}

CHECK(filter, .name = "driver.uncore.filter", .needs = uncore_why_absent, .scope = ON_BOOT_CPU,
      .about = "A box's filter is set by its first user, and cleared after its last")
{
	on_each_type(share_filter);
}

static void poll_box(struct uncore_set *set, const struct uncore_box *box)
{
	const uint64_t most = BIT(box->type->width - 1) - 1;
	struct event_attr attr = attr_on(set);
	const uint64_t drift = tsc_ticks(SECOND); /* more than it can count by itself */

	for (unsigned always = 0; always < 2; always++) {
		attr.poll_always = always;

		struct event *event = open_here(attr);
		const uint32_t msr = uncore_count_msr(box, uncore_counter_of(event));

		wrmsr(msr, most / 2); /* before the start, so it is not counted */
		event_start(event);
		wrmsr(msr, most);
		event_poll(event);
		EXPECT_NEAR(event->period.total, always ? most / 2 : 0, always ? drift : 0);
		EXPECT_NEAR(event_read(event), most / 2, drift);
		event_poll(event);
		wrmsr(msr, 2 * most - drift);
		event_stop(event);
		EXPECT_NEAR(event_read(event), most + most / 2, 2 * drift);
		EXPECT(!event->lower_bound, "a counter that did not saturate gives a lower bound");
		EXPECT_EQ(rdmsr(msr) == 0, box->type->saturates);
		event_close(event);
	}
}

CHECK(polling, .name = "driver.uncore.polling", .needs = uncore_why_absent, .scope = ON_BOOT_CPU,
      .about = "A poll reads a counter only when it is due, and totals begin at the start")
{
	on_each_type(poll_box);
}

static void count_twice(struct uncore_set *set, const struct uncore_box *box)
{
	if (!box->type->box_freeze)
		return;

	const struct event_attr *clocks =
	        UNCORE_ATTR(set, uncore_known_config(box->type, UNCORE_CLOCKS, 0));
	struct event *leader = open_or_fail(clocks, set->owner, NULL);
	struct event *member = open_or_fail(clocks, set->owner, leader);

	event_start(leader);
	EXPECT_EQ(rdmsr(box->base), 0);
	workload_spin(1000);
	wrmsr(box->base, box->type->box_freeze);
	EXPECT_EQ(event_read(leader), event_read(member));
	wrmsr(box->base, 0);
	event_stop(leader);
	EXPECT_RANGE(event_read(leader), 1, UINT32_MAX);
	EXPECT_EQ(event_read(leader), event_read(member));
}

CHECK(together, .name = "driver.uncore.together", .needs = uncore_why_absent, .scope = ON_BOOT_CPU,
      .about = "In a box that can be frozen, a group starts and stops in the same cycle")
{
	on_each_type(count_twice);
}

static void quiesce_box(struct uncore_set *set, const struct uncore_box *box)
{
	const unsigned last = box->counters - 1;

	event_close(open_here(attr_on(set)));
	wrmsr(uncore_select_msr(box, last), box->type->enable ?: 1);
	wrmsr(uncore_count_msr(box, last), 77);
	if (box->type->filters)
		wrmsr(box->base + box->type->filter_at, 5);
	pmu_quiesce();
	EXPECT_EQ(rdmsr(uncore_select_msr(box, last)), 0);
	EXPECT_EQ(rdmsr(uncore_count_msr(box, last)), 0);
	EXPECT_EQ(box->type->filters ? filter_of(box) : 0, 0);
	EXPECT_EQ(box->type->global_msr ? rdmsr(box->type->global_msr) : 0, 0);
	EXPECT(!set->touched, "%s is still to be reset", set->pmu->pmu.name);
}

CHECK(quiesced, .name = "driver.uncore.quiescing", .needs = uncore_why_absent, .scope = ON_BOOT_CPU,
      .about = "Quiescing turns off and zeroes a box that was used")
{
	on_each_type(quiesce_box);
}

CHECK(sets, .name = "driver.uncore.sets", .needs = uncore_why_absent, .scope = ON_BOOT_CPU,
      .about = "Each CPU of a PMU is in one set, whose owner runs the events of any of them")
{
	for_each_uncore_set(set) {
		const struct pmu *pmu = &set->pmu->pmu;
		const struct event_attr attr = attr_on(set);
		unsigned last = MAX_CPUS;
		char words[32];

		snprintf(words, sizeof(words), "%u-bit", uncore_width(set));
		expect_words(pmu->features, words);
		EXPECT_EQ(strstr(pmu->features, ",saturates") != NULL,
		          uncore_type_of(set)->saturates);
		snprintf(words, sizeof(words), ",node=%u,",
		         (unsigned)cpu_by_number(set->owner)->topology.node);
		EXPECT_EQ(strstr(pmu->features, words) != NULL,
		          uncore_type_of(set)->naming == UNCORE_GROUPED);
		for_each_cpu(cpu, &online_cpus) {
			if (!uncore_set_has(set, cpu))
				continue;
			EXPECT_EQ(cpuset_has(&pmu->cpumask, cpu), last == MAX_CPUS);
			EXPECT_EQ(cpu == set->owner, last == MAX_CPUS);
			last = cpu;
		}

		struct event *event = open_or_fail(&attr, last, NULL);

		EXPECT_EQ(event->cpu, set->owner);
		event_close(event);
	}
}

CHECK(parking, .name = "driver.uncore.parking", .needs = uncore_why_absent, .scope = ON_BOOT_CPU,
      .about = "A set goes to the next CPU of its domain, and comes back when a test ends")
{
	struct uncore_set *set = first_uncore_set;
	const struct event_attr attr = attr_on(set);
	struct event *event = open_or_fail(&attr, set->owner, NULL);
	const unsigned first = set->owner;
	unsigned owner = first;

	for_each_cpu(cpu, &online_cpus) {
		if (cpu == first || !uncore_set_has(set, cpu))
			continue;
		uncore_park(owner);
		EXPECT(!cpuset_has(&set->pmu->pmu.cpumask, owner) &&
		               cpuset_has(&set->pmu->pmu.cpumask, cpu),
		       "the cpumask has not followed from CPU %u to %u", owner, cpu);
		owner = cpu;
		EXPECT_EQ(set->owner, owner);
		EXPECT_EQ(event->cpu, owner);
	}
	uncore_park(owner);
	EXPECT_EQ(set->owner, owner);
	event_close(event);
	pmu_quiesce();
	EXPECT_EQ(set->owner, first);
}
