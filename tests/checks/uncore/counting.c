/* Every counter counts, stops, and wraps or saturates; totals outgrow them. */
#include "tests/checks/uncore/traffic.h"

#define BEFORE_THE_TOP 16 /* fewer than a stir adds */
#define LEAPS 5           /* of a quarter of the counter's range each */
#define TRIES 3           /* an SMI between two counters' starts spoils one */

static bool must_be_lively(const struct uncore_set *set)
{
	const struct uncore_type *type = uncore_type_of(set);

	return set->pmu->box.events_confirmed &&
	       (type->events[UNCORE_CLOCKS].exists || type->events[UNCORE_LOOKUPS].exists);
}

/* What each counter must reach: 15/16 of the highest count in the group. */
static uint64_t count_together(struct event *leader, struct lively_event lively)
{
	uint64_t most = 0;

	event_reset(leader);
	event_start(leader);
	stir(lively.set);
	event_stop(leader);
	for_each_in_group(event, leader)
		most = max_u64(most, event_read(event));
	return max_u64(lively.least, most - min_u64(most, most / 16 + lively.least));
}

static bool all_reach(struct event *leader, uint64_t least)
{
	for_each_in_group(event, leader)
		if (event_read(event) < least)
			return false;
	return true;
}

static void check_together(struct lively_event lively)
{
	struct event *leader = open_on_every_counter(lively);
	uint64_t least = count_together(leader, lively);

	for (int try = 1; try < TRIES && !all_reach(leader, least); try++)
		least = count_together(leader, lively);
	for_each_in_group(event, leader)
		expect_that(event_read(event), at_least(least),
		            SET_FORMAT ": counter %u's count of event %#" PRIx64
		                       ", beside the others,",
		            SET_NAME(lively.set), uncore_counter_of(event), lively.config);
	event_close(leader);
}

/* All have the event selected, and have run or will. So this also sees one that does not stop. */
static void check_alone(struct lively_event lively)
{
	const struct uncore_set *set = lively.set;
	const unsigned counters = set->pmu->box.counters;
	struct event *events[UNCORE_MAX_COUNTERS] = {0};
	uint64_t held[UNCORE_MAX_COUNTERS] = {0};

	for (unsigned i = 0; i < counters; i++)
		events[i] = open_or_fail(UNCORE_ATTR(set, lively.config), set->owner, NULL);
	for (unsigned running = 0; running < counters; running++) {
		event_start(events[running]);
		stir(set);
		event_stop(events[running]);
		held[running] = raw_count(events[running]);
		expect_that(held[running], at_least(lively.least),
		            SET_FORMAT ": counter %u's count of event %#" PRIx64 ", alone,",
		            SET_NAME(set), uncore_counter_of(events[running]), lively.config);
		if (running + 1 == counters)
			stir(set);
		for (unsigned i = 0; i < counters; i++)
			require_that(raw_count(events[i]), exactly(held[i]),
			             SET_FORMAT ": counter %u, while it is turned off,",
			             SET_NAME(set), uncore_counter_of(events[i]));
	}
	for (unsigned i = 0; i < counters; i++)
		event_close(events[i]);
}

UNCORE_CHECK(
        uncore_counts, .name = "uncore.counts", .needs = uncore_why_absent,
        .about = "Each counter counts alone, agrees with its neighbours within 1/16, and stops")
{
	unsigned judged = 0;

	for_each_usable_set(set) {
		const struct lively_event lively = find_lively_event(set, UNCORE_CLOCKS);

		if (lively.least) {
			check_together(lively);
			check_alone(lively);
			judged++;
		} else if (must_be_lively(set)) {
			test_fail(SET_FORMAT " counts none of its known events", SET_NAME(set));
		}
	}
	require_judged(judged);
}

static struct event *stir_from(struct lively_event lively, uint64_t value)
{
	struct event *leader = open_on_every_counter(lively);

	for_each_in_group(event, leader)
		set_raw_count(event, value);
	event_start(leader);
	stir(lively.set);
	return leader;
}

/* A stir adds far less than 2^32. */
static void check_carry(struct lively_event lively, unsigned bit)
{
	const struct uncore_set *set = lively.set;
	const unsigned width = uncore_width(set);
	const uint64_t top = MASK(width - 1, 0), carried = BIT(bit) & top;
	struct event *leader = stir_from(lively, BIT(bit) - BEFORE_THE_TOP);

	event_stop(leader);
	for_each_in_group(event, leader) {
		/* AMD's L3 keeps an overflow flag above the count. */
		const bool flagged = boot_cpu_model.vendor == VENDOR_AMD && bit == width;
		const uint64_t after = raw_count(event) & ~(flagged ? BIT(width) : 0);

		if (expect_that(
		            after, (struct expected){carried, carried + UINT32_MAX, .hex = true},
		            SET_FORMAT ": counter %u, of %u bits, started %d short of 2^%u,",
		            SET_NAME(set), uncore_counter_of(event), width, BEFORE_THE_TOP, bit))
			expect_that(event_read(event), exactly(after - carried + BEFORE_THE_TOP),
			            SET_FORMAT ": the total across 2^%u", SET_NAME(set), bit);
	}
	if (bit == width && (raw_count(leader) & BIT(width)) && set == set->pmu->sets)
		test_observe("%s sets bit %u of a counter that wraps", set->pmu->pmu.name, width);
	event_close(leader);
}

/* Days of counting are stood in for by moving the register on. */
static void check_long_total(struct lively_event lively)
{
	const struct uncore_set *set = lively.set;
	const unsigned width = uncore_width(set);
	const uint64_t leaps = LEAPS * BIT(width - 2);
	struct event *event = open_or_fail(UNCORE_ATTR(set, lively.config, .poll_always = true),
	                                   set->owner, NULL);

	event_start(event);
	for (int i = 0; i < LEAPS; i++) {
		set_raw_count(event, (raw_count(event) + BIT(width - 2)) & MASK(width - 1, 0));
		event_poll(event);
	}
	event_stop(event);
	expect_that(event_read(event), (struct expected){leaps, leaps + UINT32_MAX, .hex = true},
	            SET_FORMAT ": the total after %d leaps of 2^%u", SET_NAME(set), LEAPS,
	            width - 2);
	EXPECT(!event->lower_bound, SET_FORMAT ": a whole total is given as a lower bound",
	       SET_NAME(set));
	event_close(event);
}

UNCORE_CHECK(
        uncore_wrap, .name = "uncore.wrap", .needs = uncore_why_absent,
        .about = "Each counter carries and wraps at its width, and polling keeps a wider total")
{
	unsigned judged = 0;

	for_each_lively_set(lively)
	{
		check_carry(lively, uncore_width(lively.set) - 2);
		if (!uncore_type_of(lively.set)->saturates)
			check_carry(lively, uncore_width(lively.set));
		check_long_total(lively);
		judged++;
	}
	require_judged(judged);
}

static void check_saturation(struct lively_event lively)
{
	const struct uncore_set *set = lively.set;
	const unsigned width = uncore_width(set);
	struct event *leader = stir_from(lively, BIT(width) - BEFORE_THE_TOP);
	uint64_t stalled_at[UNCORE_MAX_COUNTERS] = {0};

	for_each_in_group(event, leader)
		stalled_at[uncore_counter_of(event)] = raw_count(event) | BIT(width);
	stir(set);
	for_each_in_group(event, leader) {
		if (!expect_if(set->pmu->box.events_confirmed, raw_count(event),
		               exactly_hex(stalled_at[uncore_counter_of(event)]),
		               SET_FORMAT
		               ": counter %u, which should have stopped with bit %u set,",
		               SET_NAME(set), uncore_counter_of(event), width))
			break;
		const uint64_t bound = event_read(event);

		EXPECT(event->lower_bound && bound < BEFORE_THE_TOP,
		       SET_FORMAT ": a saturated total of %" PRIu64
		                  " is not given as a lower bound",
		       SET_NAME(set), bound);
		stir(set);
		expect_that(event_read(event) - bound, between(lively.least, UINT32_MAX),
		            SET_FORMAT ": what counter %u adds once it is cleared", SET_NAME(set),
		            uncore_counter_of(event));
	}
	event_close(leader);
}

static const char *has_umc(void)
{
	for_each_uncore_set(set)
		if (uncore_type_of(set)->saturates)
			return NULL;
	return uncore_why_absent()
	               ?: "only the memory-controller counters of Zen 4 and later saturate";
}

UNCORE_CHECK(
        uncore_saturation, .name = "uncore.saturation", .needs = has_umc,
        .about = "A UMC counter stops at 2^48 and sets bit 48; its total is then a lower bound")
{
	unsigned judged = 0;

	for_each_lively_set(lively)
	{
		if (!uncore_type_of(lively.set)->saturates)
			continue;
		check_saturation(lively);
		judged++;
	}
	require_judged(judged);
}
