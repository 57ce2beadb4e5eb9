#include "pmu/counters/pure/placement.h"

struct matching {
	uint64_t usable, taken, visited;
	struct placement *holders[COUNTER_NUMBERS];
};

static unsigned preferred(uint64_t counters)
{
	return __builtin_ctzll(counters & FIXED_COUNTERS ?: counters);
}

static bool take(struct matching *matching, struct placement *event, unsigned counter)
{
	matching->holders[counter] = event;
	matching->taken |= BIT(counter);
	event->chosen = counter;
	return true;
}

/* Takes a free counter, or one whose holder can move: an augmenting path. */
static bool seat(struct matching *matching, struct placement *event)
{
	const uint64_t candidates = event->counters & matching->usable;

	if (candidates & ~matching->taken)
		return take(matching, event, preferred(candidates & ~matching->taken));
	for_each_bit(counter, candidates) {
		if (matching->visited & BIT(counter))
			continue;
		matching->visited |= BIT(counter);
		if (seat(matching, matching->holders[counter]))
			return take(matching, event, counter);
	}
	return false;
}

static bool place_singles(struct placement *events, size_t count, uint64_t usable)
{
	struct matching matching = {.usable = usable};

	for (size_t i = 0; i < count; i++) {
		matching.visited = 0;
		if (!events[i].paired && !seat(&matching, &events[i]))
			return false;
	}
	return true;
}

/* Tries every place for the pairs from `next` on. Six counters leave few to try. */
static bool place_from(struct placement *events, size_t count, size_t next, uint64_t usable)
{
	while (next < count && !events[next].paired)
		next++;
	if (next == count)
		return place_singles(events, count, usable);
	for_each_bit(counter, events[next].counters & usable & (usable >> 1)) {
		events[next].chosen = counter;
		if (place_from(events, count, next + 1, usable & ~MASK(counter + 1, counter)))
			return true;
	}
	return false;
}

bool counters_place(struct placement *events, size_t count, uint64_t usable)
{
	return place_from(events, count, 0, usable);
}
