/* Counters count, stop, and wrap or saturate; totals outgrow them. */
#include "arch/x86/clock/tsc.h"
#include "tests/checks/uncore/traffic.h"

#define BEFORE_THE_TOP 16 /* fewer than a stir adds */
#define LEAPS 5           /* of a quarter of the counter's range each */

static bool must_be_lively(const struct uncore_set *set)
{
	const struct uncore_type *type = uncore_type_of(set);

	return set->pmu->box.events_confirmed &&
	       (type->events[UNCORE_CLOCKS].exists || type->events[UNCORE_LOOKUPS].exists);
}

static void check_every_counter(const struct uncore_set *set, struct lively_event lively)
{
	struct event *leader = open_or_fail(UNCORE_ATTR(set, lively.config), set->owner, NULL);
	uint64_t most = 0, stopped_at[UNCORE_MAX_COUNTERS] = {0};

	for (unsigned i = 1; i < set->pmu->box.counters; i++)
		open_or_fail(UNCORE_ATTR(set, lively.config), set->owner, leader);
	event_start(leader);
	stir(set);
	event_stop(leader);
	for_each_in_group(event, leader) {
		most = max_u64(most, event_read(event));
		stopped_at[uncore_counter_of(event)] = raw_count(event);
	}
	stir(set);
	for_each_in_group(event, leader) {
		const unsigned counter = uncore_counter_of(event);
		const uint64_t least = max_u64(lively.least, most / 2);

		EXPECT(event_read(event) >= least,
		       SET_FORMAT ": counter %u counted %" PRIu64 " of event %#" PRIx64
		                  ", expected at least %" PRIu64,
		       SET_NAME(set), counter, event_read(event), lively.config, least);
		EXPECT(raw_count(event) == stopped_at[counter],
		       SET_FORMAT ": counter %u goes on after it is turned off", SET_NAME(set),
		       counter);
	}
	event_close(leader);
}

UNCORE_CHECK(uncore_counts, .name = "uncore.counts", .needs = uncore_why_absent,
             .about = "All counters of a box count a known event alike, and stop when turned off")
{
	unsigned judged = 0;

	for_each_usable_set(set) {
		const struct lively_event lively = find_lively_event(set);

		if (lively.least)
			check_every_counter(set, lively);
		else if (must_be_lively(set))
			test_fail(SET_FORMAT " counts nothing", SET_NAME(set));
		judged += lively.least != 0;
	}
	require_judged(judged);
}

static struct event *stir_over_the_top(const struct uncore_set *set, struct lively_event lively)
{
	struct event *event = open_or_fail(UNCORE_ATTR(set, lively.config), set->owner, NULL);

	set_raw_count(event, BIT(uncore_type_of(set)->width) - BEFORE_THE_TOP);
	event_start(event);
	stir(set);
	return event;
}

static void check_wrap(const struct uncore_set *set, struct lively_event lively)
{
	struct event *event = stir_over_the_top(set, lively);

	event_stop(event);
	const uint64_t after = raw_count(event);

	if (EXPECT_IF(!uncore_type_of(set)->width_unconfirmed, after < BIT(32),
	              SET_FORMAT " holds %#" PRIx64 " where it should have wrapped at 2^%u",
	              SET_NAME(set), after, uncore_type_of(set)->width))
		EXPECT(event_read(event) == after + BEFORE_THE_TOP &&
		               event_read(event) >= lively.least,
		       SET_FORMAT ": the total is %" PRIu64 " from -%d to %" PRIu64, SET_NAME(set),
		       event_read(event), BEFORE_THE_TOP, after);
	event_close(event);
}

/* Days of counting are stood in for by moving the register on. */
static void check_long_total(const struct uncore_set *set, struct lively_event lively)
{
	const unsigned width = uncore_type_of(set)->width;
	struct event *event = open_or_fail(UNCORE_ATTR(set, lively.config, .poll_always = true),
	                                   set->owner, NULL);

	event_start(event);
	for (int i = 0; i < LEAPS; i++) {
		set_raw_count(event, (raw_count(event) + BIT(width - 2)) & MASK(width - 1, 0));
		event_poll(event);
	}
	event_stop(event);
	EXPECT_IF(!uncore_type_of(set)->width_unconfirmed,
	          event_read(event) - LEAPS * BIT(width - 2) < BIT(32) && !event->lower_bound,
	          SET_FORMAT ": the total is %#" PRIx64 " after %d leaps of 2^%u", SET_NAME(set),
	          event_read(event), LEAPS, width - 2);
	event_close(event);
}

UNCORE_CHECK(uncore_wrap, .name = "uncore.wrap", .needs = uncore_why_absent,
             .about = "A counter wraps at its width, and polling keeps a total that is wider")
{
	unsigned judged = 0;

	for_each_usable_set(set) {
		const struct lively_event lively = find_lively_event(set);

		if (!lively.least)
			continue;
		if (!uncore_type_of(set)->saturates)
			check_wrap(set, lively);
		check_long_total(set, lively);
		judged++;
	}
	require_judged(judged);
}

static void check_saturation(const struct uncore_set *set, struct lively_event lively)
{
	const unsigned width = uncore_type_of(set)->width;
	struct event *event = stir_over_the_top(set, lively);
	const uint64_t stalled_at = raw_count(event);

	stir(set);
	if (EXPECT_IF(set->pmu->box.events_confirmed,
	              (stalled_at & BIT(width)) && raw_count(event) == stalled_at,
	              SET_FORMAT " holds %#" PRIx64 " where it should have stopped with bit %u set",
	              SET_NAME(set), raw_count(event), width)) {
		const uint64_t bound = event_read(event);

		EXPECT(event->lower_bound && bound < BEFORE_THE_TOP,
		       SET_FORMAT ": a saturated total of %" PRIu64
		                  " is not given as a lower bound",
		       SET_NAME(set), bound);
		stir(set);
		EXPECT(event_read(event) >= bound + lively.least,
		       SET_FORMAT " does not count again after it is cleared", SET_NAME(set));
	}
	event_close(event);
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

	for_each_usable_set(set) {
		const struct lively_event lively = uncore_type_of(set)->saturates
		                                           ? find_lively_event(set)
		                                           : (struct lively_event){0};

		if (lively.least)
			check_saturation(set, lively);
		judged += lively.least != 0;
	}
	require_judged(judged);
}
