#include "pmu/uncore/pure/type.h"

void uncore_add_bank(struct uncore_caps *caps, struct uncore_bank bank)
{
	if (bank.boxes && bank.counters)
		caps->banks[caps->count++] = bank;
}

struct uncore_box uncore_box_of(const struct uncore_bank *bank, unsigned index)
{
	const struct uncore_type *type = bank->type;
	const unsigned stride = type->box_stride ?: bank->counters * type->counter_stride;
	struct uncore_box box = {
	        .type = type,
	        .index = index,
	        .counters = min_u64(bank->counters, UNCORE_MAX_COUNTERS),
	        .events_confirmed = bank->events_confirmed,
	};

	for (size_t i = 0; i < ARRAY_SIZE(type->runs); i++)
		if (type->runs[i].base && type->runs[i].first <= index)
			box.base = type->runs[i].base + (index - type->runs[i].first) * stride;
	return box;
}

uint32_t uncore_domain(const struct uncore_type *type, const struct topology *place)
{
	if (type->scope == UNCORE_PER_NODE)
		return place->node;
	return place->l3 == TOPOLOGY_NO_L3 ? place->package : place->l3;
}
