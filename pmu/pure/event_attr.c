#include "pmu/pure/event_attr.h"

#include <inttypes.h>

static bool route_generic(const struct event_attr *attr, enum event_kind kind,
                          struct event_route *route, struct error *error)
{
	const bool must_name_pmu = attr->type >= EVENT_TYPE_HARDWARE_PMU;
	const uint64_t config = bits(attr->config, 31, 0);

	*route = (struct event_route){
	        .pmu_id = bits(attr->config, 63, 32), .kind = kind, .config = config};
	if (must_name_pmu && !route->pmu_id)
		return refuse(error,
		              "type %" PRIu32
		              " needs a PMU id in bits 63:32 of config; ids start at %d",
		              attr->type, FIRST_PMU_ID);
	if (kind == EVENT_HARDWARE && config >= HARDWARE_EVENTS)
		return refuse(error, "hardware event %" PRIu64 " does not exist: the last is %d",
		              config, HARDWARE_EVENTS - 1);
	if (kind == EVENT_CACHE &&
	    (bits(config, 7, 0) >= CACHE_IDS || bits(config, 15, 8) >= CACHE_OPERATIONS ||
	     bits(config, 31, 16) >= CACHE_RESULTS))
		return refuse(error,
		              "cache event 0x%" PRIx64
		              " has a cache, operation or result out of range",
		              config);
	return true;
}

bool event_route(const struct event_attr *attr, struct event_route *route, struct error *error)
{
	switch (attr->type) {
	case EVENT_TYPE_HARDWARE:
	case EVENT_TYPE_HARDWARE_PMU:
		return route_generic(attr, EVENT_HARDWARE, route, error);
	case EVENT_TYPE_HW_CACHE:
	case EVENT_TYPE_HW_CACHE_PMU:
		return route_generic(attr, EVENT_CACHE, route, error);
	case EVENT_TYPE_RAW:
		*route = (struct event_route){.kind = EVENT_RAW, .config = attr->config};
		return true;
	default:
		*route = (struct event_route){
		        .pmu_id = attr->type, .kind = EVENT_RAW, .config = attr->config};
		return attr->type >= FIRST_PMU_ID ||
		       refuse(error, "type %" PRIu32 " is no hardware event type", attr->type);
	}
}
