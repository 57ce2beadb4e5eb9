#include "pmu/uncore/pure/map.h"

#include <stdio.h>

#define NO_GROUP UINT64_MAX

struct mapping {
	const struct uncore_cpu *cpus;
	unsigned count;
	const struct uncore_type *type;
};

static const struct uncore_bank *bank_of(const struct mapping *map, unsigned cpu)
{
	const struct uncore_caps *caps = &map->cpus[cpu].caps;

	for (unsigned i = 0; i < caps->count; i++)
		if (caps->banks[i].type == map->type)
			return &caps->banks[i];
	return NULL;
}

static uint64_t group_of(const struct mapping *map, unsigned cpu)
{
	if (!bank_of(map, cpu))
		return NO_GROUP;
	return map->type->naming == UNCORE_GROUPED ? map->cpus[cpu].place.node : 0;
}

static uint64_t next_group(const struct mapping *map, uint64_t from)
{
	uint64_t next = NO_GROUP;

	for (unsigned cpu = 0; cpu < map->count; cpu++)
		if (group_of(map, cpu) >= from)
			next = min_u64(next, group_of(map, cpu));
	return next;
}

static bool has_domain(const struct mapping *map, const struct cpuset *set, unsigned cpu)
{
	const uint32_t domain = uncore_domain(map->type, &map->cpus[cpu].place);

	for_each_cpu(other, set)
		if (uncore_domain(map->type, &map->cpus[other].place) == domain)
			return true;
	return false;
}

static unsigned nth_set_bit(uint32_t mask, unsigned n)
{
	for (unsigned i = 0; i < n; i++)
		mask &= mask - 1;
	return mask ? (unsigned)__builtin_ctz(mask) : 0;
}

/* False if no CPU of the group has the box. Where domains differ, the fewest counters hold. */
static bool lay_out(const struct mapping *map, uint64_t group, unsigned index,
                    struct uncore_layout *layout)
{
	*layout = (struct uncore_layout){0};
	for (unsigned cpu = 0; cpu < map->count; cpu++) {
		const struct uncore_bank *bank = bank_of(map, cpu);

		if (group_of(map, cpu) != group || index >= bank->boxes)
			continue;
		if (!layout->box.type || bank->counters < layout->box.counters) {
			layout->box = uncore_box_of(bank, index);
			layout->channel = nth_set_bit(bank->channel_mask, index);
		}
		cpuset_add(&layout->cpus, cpu);
		if (!has_domain(map, &layout->cpumask, cpu))
			cpuset_add(&layout->cpumask, cpu);
	}
	return layout->box.type;
}

static void map_type(const struct mapping *map,
                     void (*visit)(const struct uncore_layout *layout, void *context),
                     void *context)
{
	struct uncore_layout layout;
	unsigned number = 0;

	for (uint64_t group = next_group(map, 0); group != NO_GROUP;
	     group = next_group(map, group + 1)) {
		for (unsigned index = 0; lay_out(map, group, index, &layout); index++) {
			if (map->type->naming == UNCORE_SINGLE)
				snprintf(layout.name, sizeof(layout.name), "%s", map->type->name);
			else
				snprintf(layout.name, sizeof(layout.name), "%s_%u", map->type->name,
				         number++);
			visit(&layout, context);
		}
	}
}

static bool is_first_with_type(const struct mapping *map, unsigned cpu)
{
	for (unsigned earlier = 0; earlier < cpu; earlier++)
		if (bank_of(map, earlier))
			return false;
	return true;
}

void uncore_map(const struct uncore_cpu *cpus, unsigned count,
                void (*visit)(const struct uncore_layout *layout, void *context), void *context)
{
	for (unsigned cpu = 0; cpu < count; cpu++) {
		for (unsigned i = 0; i < cpus[cpu].caps.count; i++) {
			const struct mapping map = {cpus, count, cpus[cpu].caps.banks[i].type};

			if (is_first_with_type(&map, cpu))
				map_type(&map, visit, context);
		}
	}
}
