/* Intel's controls over a whole box or package, and the threshold in each event select. */
#include "tests/checks/uncore/traffic.h"

#define EDGE BIT(18)
#define INVERT BIT(23)
#define THRESHOLD MASK(31, 24)
#define MSR_SNCU_CONTROL 0x200e
#define MSR_CNCU_CONTROL 0x240e
#define MARK 0x1234

/* From Meteor Lake, each tile has an enable. It is known to govern only that tile's clock. */
static bool stop_is_documented(const struct uncore_type *type)
{
	return type->fixed ||
	       (type->global_msr != MSR_CNCU_CONTROL && type->global_msr != MSR_SNCU_CONTROL);
}

static void expect_running(struct event *leader, struct lively_event lively, bool running,
                           const char *when)
{
	const struct uncore_set *set = lively.set;
	uint64_t before[UNCORE_MAX_COUNTERS] = {0};

	for_each_in_group(event, leader)
		before[uncore_counter_of(event)] = raw_count(event);
	stir(set);
	for_each_in_group(event, leader)
		expect_if(running || stop_is_documented(uncore_type_of(set)),
		          raw_count(event) - before[uncore_counter_of(event)],
		          running ? at_least(lively.least) : exactly(0),
		          SET_FORMAT ": what counter %u adds %s", SET_NAME(set),
		          uncore_counter_of(event), when);
}

/* A write that stops a box which has been counting. A stir adds far less than 2^32. */
static void stop_by(struct event *leader, const struct uncore_set *set, uint32_t msr,
                    uint64_t value, const char *name)
{
	const uint64_t before = raw_count(leader);

	stir(set);
	raw_write(set, msr, value);
	expect_that((raw_count(leader) - before) & MASK(uncore_width(set) - 1, 0),
	            between(1, UINT32_MAX), SET_FORMAT ": what counter %u has added, after %s,",
	            SET_NAME(set), uncore_counter_of(leader), name);
}

/* The next box of the same kind and package, or NULL. */
static const struct uncore_set *neighbour_of(const struct uncore_set *set)
{
	for_each_usable_set(other)
		if (uncore_type_of(other) == uncore_type_of(set) && other->domain == set->domain &&
		    other->pmu->box.index == set->pmu->box.index + 1)
			return other;
	return NULL;
}

static void check_freeze(struct lively_event lively)
{
	const struct uncore_box *box = &lively.set->pmu->box;
	struct lively_event beside = lively;
	struct event *leader = open_on_every_counter(lively);

	event_start(leader);
	stop_by(leader, lively.set, box->base, box->type->box_freeze, "PMON_UNIT_CTL.frz is set");
	expect_running(leader, lively, false, "while PMON_UNIT_CTL.frz is set");
	raw_write(lively.set, box->base, 0);
	expect_running(leader, lively, true, "once PMON_UNIT_CTL.frz is cleared");
	beside.set = neighbour_of(lively.set);
	if (beside.set) {
		struct event *other = open_on_every_counter(beside);

		event_start(other);
		raw_write(lively.set, box->base, box->type->box_freeze);
		expect_running(other, beside, true, "while the box before it is frozen");
		event_close(other);
		raw_write(lively.set, box->base, 0);
	}
	if (box->type->box_reset)
		stop_by(leader, lively.set, box->base, box->type->box_reset & -box->type->box_reset,
		        "PMON_UNIT_CTL.rst_ctrl");
	event_close(leader);
}

static void check_global_enable(struct lively_event lively)
{
	const struct uncore_type *type = uncore_type_of(lively.set);
	struct event *leader = open_on_every_counter(lively);

	event_start(leader);
	stop_by(leader, lively.set, type->global_msr, 0, "UNC_PERF_GLOBAL_CTRL.EN is cleared");
	expect_running(leader, lively, false, "while UNC_PERF_GLOBAL_CTRL.EN is clear");
	raw_write(lively.set, type->global_msr, type->global_enable);
	expect_that(raw_read(lively.set, type->global_msr), exactly_hex(type->global_enable),
	            SET_FORMAT ": UNC_PERF_GLOBAL_CTRL", SET_NAME(lively.set));
	expect_running(leader, lively, true, "once UNC_PERF_GLOBAL_CTRL.EN is set");
	event_close(leader);
}

static const char *has_freeze(void)
{
	for_each_uncore_set(set)
		if (uncore_type_of(set)->box_freeze || uncore_type_of(set)->global_msr)
			return NULL;
	return uncore_why_absent() ?: "this uncore has neither a box freeze nor a global enable";
}

UNCORE_CHECK(
        uncore_freeze, .name = "uncore.freeze", .needs = has_freeze,
        .about = "A box's freeze bit stops its counters alone, and the global enable every box's")
{
	unsigned judged = 0;

	for_each_lively_set(lively)
	{
		if (uncore_type_of(lively.set)->box_freeze)
			check_freeze(lively);
		if (uncore_type_of(lively.set)->global_msr)
			check_global_enable(lively);
		judged++;
	}
	require_judged(judged);
}

/* The box is frozen, so that a counter holds what it is given. */
static void check_reset(const struct uncore_set *set, uint64_t bit, bool of_selects)
{
	const struct uncore_box *box = &set->pmu->box;
	const char *name = of_selects ? "rst_ctrl" : "rst_ctrs";

	raw_write(set, box->base, box->type->box_freeze);
	for (unsigned i = 0; i < box->counters; i++) {
		raw_write(set, uncore_select_msr(box, i), MARK);
		raw_write(set, uncore_count_msr(box, i), MARK);
	}
	raw_write(set, box->base, box->type->box_freeze | bit);
	for (unsigned i = 0; i < box->counters; i++) {
		expect_that(raw_read(set, uncore_select_msr(box, i)),
		            exactly_hex(of_selects ? 0 : MARK),
		            SET_FORMAT ": PMON_CTL%u, after PMON_UNIT_CTL.%s,", SET_NAME(set), i,
		            name);
		expect_that(
		        raw_read(set, uncore_count_msr(box, i)), exactly_hex(of_selects ? MARK : 0),
		        SET_FORMAT ": PMON_CTR%u, after PMON_UNIT_CTL.%s,", SET_NAME(set), i, name);
	}
}

static const char *has_reset(void)
{
	for_each_uncore_set(set)
		if (uncore_type_of(set)->box_reset)
			return NULL;
	return uncore_why_absent() ?: "only the boxes of Intel's servers have reset bits";
}

UNCORE_CHECK(
        uncore_reset, .name = "uncore.reset", .needs = has_reset,
        .about = "One reset bit of a box clears just its selects, and the other just its counters")
{
	for_each_usable_set(set) {
		const uint64_t both = uncore_type_of(set)->box_reset, lower = both & -both;

		if (!both)
			continue;
		set->touched = true;
		check_reset(set, lower, true);
		check_reset(set, both & ~lower, false);
	}
}

static uint64_t threshold_bits(const struct uncore_type *type)
{
	for (const struct event_format *format = type->formats; format->name; format++)
		if (boot_cpu_model.vendor == VENDOR_INTEL && !format->in_config1 &&
		    (format->mask & ~THRESHOLD) == 0)
			return format->mask;
	return 0;
}

/* None of the known events comes 4 times in a clock. */
static void check_threshold(const struct uncore_set *set, uint64_t event)
{
	const uint64_t plain = count_stir(set, event);
	const uint64_t one = FIELD_PUT(THRESHOLD, 1), four = FIELD_PUT(THRESHOLD, 4);
	const struct {
		uint64_t bits;
		struct expected count;
		const char *setting;
	} cases[] = {
	        {one, between(plain / 4, 4 * plain), "a threshold of 1"},
	        {one | EDGE, between(1, 4 * plain), "a threshold of 1 and edge detection"},
	        {one | INVERT, at_least(2 * plain), "an inverted threshold of 1"},
	        {four | INVERT, at_least(2 * plain), "an inverted threshold of 4"},
	        {four | INVERT | EDGE, at_most(plain / 4),
	         "an inverted threshold of 4 and edge detection"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_that(count_stir(set, event | cases[i].bits), cases[i].count,
		            SET_FORMAT ": the count of event %#" PRIx64 " with %s, against %" PRIu64
		                       " without,",
		            SET_NAME(set), event, cases[i].setting, plain);
	for_each_bit(bit, threshold_bits(uncore_type_of(set)) & -four)
		expect_that(count_stir(set, event | BIT(bit)), at_most(plain / 4),
		            SET_FORMAT ": the count of event %#" PRIx64
		                       " with a threshold of %" PRIu64,
		            SET_NAME(set), event, FIELD_GET(THRESHOLD, BIT(bit)));
}

static const char *has_thresholds(void)
{
	for_each_uncore_set(set)
		if (threshold_bits(uncore_type_of(set)))
			return NULL;
	return uncore_why_absent() ?: "only Intel's uncore counters have a threshold";
}

UNCORE_CHECK(uncore_threshold, .name = "uncore.threshold", .needs = has_thresholds,
             .about = "The threshold, its inversion and edge detection each change a count as due")
{
	unsigned judged = 0;

	for_each_usable_set(set) {
		if (set->pmu->box.index || !threshold_bits(uncore_type_of(set)))
			continue;
		const struct lively_event lively = find_lively_event(set, UNCORE_CLOCKS + 1);

		if (lively.least)
			check_threshold(set, lively.config);
		judged += lively.least != 0;
	}
	require_judged(judged);
}
