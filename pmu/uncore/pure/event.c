#include "pmu/uncore/pure/event.h"

#include <inttypes.h>

static uint64_t known_bits(const struct uncore_type *type, bool in_config1)
{
	uint64_t mask = 0;

	for (const struct event_format *format = type->formats; format->name; format++)
		if (format->in_config1 == in_config1)
			mask |= format->mask;
	return mask;
}

static bool check_attr(const struct uncore_type *type, const struct event_attr *attr,
                       struct error *error)
{
	const uint64_t stray = attr->config & ~(known_bits(type, false) | type->enable);
	const uint64_t stray1 = attr->config1 & ~known_bits(type, true);

	if (attr->period)
		return refuse(error, "%s only counts, so it takes no period", type->name);
	if (attr->exclude_user || attr->exclude_kernel)
		return refuse(error, "%s cannot tell the rings apart, so it takes no u or k",
		              type->name);
	if (stray || stray1)
		return refuse(error, "%s has no bits 0x%" PRIx64 " in %s", type->name,
		              stray ?: stray1, stray ? "config" : "config1");
	if (type->fixed && bits(attr->config, 7, 0) &&
	    bits(attr->config, 7, 0) != UNCORE_FIXED_EVENT)
		return refuse(error, "%s counts only event=0x%x", type->name, UNCORE_FIXED_EVENT);
	return true;
}

bool uncore_encode(const struct uncore_type *type, const struct event_attr *attr,
                   struct uncore_setting *setting, struct error *error)
{
	const uint64_t code = bits(attr->config, 7, 0);
	uint64_t select = type->fixed ? 0 : attr->config & ~type->enable;

	if (!check_attr(type, attr, error))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(type->defaults); i++)
		if (!(attr->config & type->defaults[i].if_empty))
			select |= type->defaults[i].bits;
	*setting = (struct uncore_setting){
	        .running = select | type->enable,
	        .stopped = type->enable ? select : 0,
	        .filter = attr->config1,
	        .first_counter_only = code && (code == type->first_counter_events[0] ||
	                                       code == type->first_counter_events[1]),
	};
	return true;
}

unsigned uncore_place(const struct uncore_type *type, const struct uncore_setting *setting,
                      uint64_t free)
{
	if (setting->first_counter_only)
		free &= BIT(0);
	else if (type->first_counter_events[0] && free != BIT(0))
		free &= ~BIT(0);
	return free ? (unsigned)__builtin_ctzll(free) : UNCORE_MAX_COUNTERS;
}

uint64_t uncore_known_config(const struct uncore_type *type, enum uncore_meaning meaning,
                             unsigned channel)
{
	/* The Data Fabric's event code has the channel from bit 6 up, and continues at bit 32. */
	return type->events[meaning].config | FIELD_PUT(MASK(7, 6), channel) |
	       FIELD_PUT(MASK(35, 32), channel >> 2);
}

struct uncore_step uncore_step(const struct uncore_type *type, uint64_t before, uint64_t after)
{
	const uint64_t top = MASK(type->width - 1, 0);
	const bool saturated = type->saturates && (after & BIT(type->width));

	return (struct uncore_step){
	        .events = ((saturated ? top : after) - before) & top,
	        .lower_bound = saturated,
	        .rewind = type->saturates && after >= BIT(type->width - 1),
	};
}
