#include "pmu/counters/pure/terms.h"

#include <strings.h>

static const struct event_format intel[COUNTER_MAX_TERMS] = {
        {.name = "event", .mask = SELECT_EVENT},
        {.name = "umask", .mask = SELECT_UMASK | SELECT_INTEL_UMASK2},
        {.name = "edge", .mask = SELECT_EDGE},
        {.name = "any", .mask = SELECT_INTEL_ANY_THREAD},
        {.name = "inv", .mask = SELECT_INVERT},
        {.name = "cmask", .mask = SELECT_THRESHOLD},
        {.name = "in_tx", .mask = SELECT_INTEL_IN_TX},
        {.name = "in_tx_cp", .mask = SELECT_INTEL_IN_TX_CHECKPOINTED},
        {.name = "eq", .mask = SELECT_INTEL_EQUAL},
        {.name = "offcore_rsp", .mask = UINT64_MAX, .in_config1 = true},
        {.name = "ldlat", .mask = MASK(15, 0), .in_config1 = true},
        {.name = "frontend", .mask = MASK(23, 0), .in_config1 = true},
};

static const struct event_format amd[COUNTER_MAX_TERMS] = {
        {.name = "event", .mask = SELECT_EVENT | SELECT_AMD_EVENT_HIGH},
        {.name = "umask", .mask = SELECT_UMASK},
        {.name = "edge", .mask = SELECT_EDGE},
        {.name = "inv", .mask = SELECT_INVERT},
        {.name = "cmask", .mask = SELECT_THRESHOLD},
};

void counter_list_terms(const struct counter_caps *caps, struct event_format *formats)
{
	for (const struct event_format *known = caps->vendor == VENDOR_AMD ? amd : intel;
	     known->name; known++) {
		struct event_format format = *known;

		if (!format.in_config1)
			format.mask &= caps->config_bits;
		if (format.mask)
			*formats++ = format;
	}
}

/* Intel's names include all of AMD's. */
bool counter_is_term(const char *name)
{
	for (const struct event_format *known = intel; known->name; known++)
		if (strcasecmp(name, known->name) == 0)
			return true;
	return false;
}
