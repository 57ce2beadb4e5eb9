#include "pmu/pebs/pure/event.h"

#include <inttypes.h>
#include <string.h>

/* Primes, so that they keep no step with a loop. */
#define DEFAULT_PERIOD 100003
#define DEFAULT_MEMORY_PERIOD 1009

#define EVENT_CYCLES 0x003c
#define EVENT_INSTRUCTIONS 0x00c0
#define EVENT_PDIR 0x01c0
#define EVENT_BRANCHES 0x00c4
#define EVENT_BRANCH_MISSES 0x00c5
#define FIRST_MEMORY_EVENT 0xd0
#define LAST_MEMORY_EVENT 0xd3
#define UMASK_STORES 0x02 /* of event 0xd0 */
#define QUALIFIERS (SELECT_EDGE | SELECT_INVERT | SELECT_THRESHOLD | SELECT_INTEL_ANY_THREAD)

static bool is_load_latency(const struct pebs_caps *caps, const struct event_route *route)
{
	return !caps->absent && caps->model->loads && route->kind == EVENT_RAW &&
	       (route->config & SELECT_CODE) == caps->model->loads;
}

bool pebs_is_wanted(const struct pebs_caps *caps, const struct event_attr *attr,
                    const struct event_route *route)
{
	return attr->precise_ip || attr->alias == ALIAS_MEM_LOADS ||
	       attr->alias == ALIAS_MEM_STORES || is_load_latency(caps, route);
}

static bool expand_alias(const struct pebs_model *model, const struct event_attr *attr,
                         struct event_route *route, struct error *error)
{
	const bool loads = attr->alias == ALIAS_MEM_LOADS;

	if (!attr->alias)
		return true;
	route->kind = EVENT_RAW;
	route->config = loads ? model->loads : model->stores;
	return route->config || refuse(error, "this core's PEBS has no event for %s",
	                               loads ? "load latency" : "stores");
}

/* Before Ice Lake, the usual encodings of the commonest events are not the precise ones. */
static uint64_t precise_twin(const struct pebs_model *model, uint64_t config, unsigned precise_ip)
{
	if (config == EVENT_CYCLES && model->has_pdir && precise_ip == EVENT_MOST_PRECISE)
		return (model->cycles & ~SELECT_CODE) | EVENT_PDIR;
	if (config == EVENT_CYCLES)
		return model->cycles ?: config;
	if (config == EVENT_INSTRUCTIONS)
		return model->instructions ?: config;
	if (config == EVENT_BRANCHES || config == EVENT_BRANCH_MISSES)
		return config | FIELD_PUT(SELECT_UMASK, model->all_branches_umask);
	return config;
}

static bool check_event(const struct pebs_model *model, uint64_t asked, uint64_t config,
                        struct error *error)
{
	const int number = FIELD_GET(SELECT_EVENT, config);

	if (!model->events)
		return true;
	if (!number || !strchr((const char *)model->events, number))
		return refuse(error,
		              "event 0x%" PRIx64 " is not one that this core's PEBS can record",
		              config);
	return !(asked & QUALIFIERS) ||
	       refuse(error, "on this core a precise event takes no cmask, inv, edge or any");
}

static enum pebs_memory memory_of(const struct pebs_model *model, uint64_t config)
{
	const uint64_t number = FIELD_GET(SELECT_EVENT, config);

	if (model->loads && (config & SELECT_CODE) == model->loads)
		return MEMORY_LOAD_LATENCY;
	if (model->stores && (config & SELECT_CODE) == model->stores)
		return model->store_memory;
	if (!model->has_data_address || number < FIRST_MEMORY_EVENT || number > LAST_MEMORY_EVENT)
		return MEMORY_NONE;
	return number == FIRST_MEMORY_EVENT &&
	                       (FIELD_GET(SELECT_UMASK, config) & MASK(1, 0)) == UMASK_STORES
	               ? MEMORY_STORE_ADDRESS
	               : MEMORY_LOAD_ADDRESS;
}

static bool choose_groups(const struct pebs_caps *caps, const struct event_attr *attr,
                          struct pebs_event *event, struct error *error)
{
	if (caps->format < PEBS_FORMAT_ADAPTIVE)
		return true;
	if (!(caps->groups & PEBS_GROUP_MEMORY)) {
		if (attr->alias || event->memory == MEMORY_LOAD_LATENCY)
			return refuse(error,
			              "this PEBS gives basic records only, with no data address");
		event->memory = MEMORY_NONE;
	}
	event->groups = attr->record_groups | (event->memory ? PEBS_GROUP_MEMORY : 0);
	return !(event->groups & ~PEBS_BRANCHES_LESS_ONE & ~caps->groups) ||
	       refuse(error, "this PEBS lacks a group of 0x%" PRIx64, event->groups);
}

static bool choose_counters(const struct pebs_caps *caps, unsigned precise_ip,
                            struct pebs_event *event, struct error *error)
{
	const struct pebs_model *model = caps->model;
	struct counter_event *code = &event->code;
	const bool is_pdir = model->has_pdir && (code->config & SELECT_CODE) == EVENT_PDIR;

	code->counters &= caps->counters;
	if (model->instructions_avoid_counter_0 &&
	    FIELD_GET(SELECT_EVENT, code->config) == EVENT_INSTRUCTIONS)
		code->counters &= ~BIT(0);
	if (!code->counters)
		return refuse(error, "no free counter can both count and record event 0x%" PRIx64,
		              code->config);
	if (precise_ip == EVENT_MOST_PRECISE && !is_pdir)
		code->counters &= caps->least_skid;
	if (!code->counters)
		return refuse(error,
		              "this core has no counter with the least skid for it; use :pp");
	if (!model->has_pdist || event->period >= PDIST_LEAST_PERIOD)
		return true;
	code->counters &= ~caps->least_skid;
	return code->counters ||
	       refuse(error, "its counters need a period of at least %d", PDIST_LEAST_PERIOD);
}

static bool choose_threshold(const struct event_attr *attr, struct pebs_event *event,
                             struct error *error)
{
	const uint64_t threshold = attr->config1 ?: PEBS_LEAST_LATENCY;

	if (event->memory != MEMORY_LOAD_LATENCY)
		return true;
	event->latency_threshold = (uint16_t)threshold;
	return (threshold >= PEBS_LEAST_LATENCY && threshold <= UINT16_MAX) ||
	       refuse(error, "ldlat is from %d to %d cycles", PEBS_LEAST_LATENCY, UINT16_MAX);
}

bool pebs_event_encode(const struct pebs_caps *caps, const struct counter_caps *counters,
                       const struct event_attr *attr, const struct event_route *asked_route,
                       struct pebs_event *event, struct error *error)
{
	struct event_route route = *asked_route;
	struct counter_event asked;

	*event = (struct pebs_event){0};
	if (caps->absent)
		return refuse(error, "%s", caps->absent);
	if (attr->precise_ip > 1 && !pebs_is_exact(caps))
		return refuse(error,
		              "PEBS format %u names the instruction after the sampled one; use :p",
		              caps->format);
	if (!expand_alias(caps->model, attr, &route, error))
		return false;

	const uint64_t response = is_load_latency(caps, &route) ? 0 : attr->config1;

	if (!counter_event_encode(counters, &route, response, &asked, error))
		return false;

	const uint64_t config = precise_twin(caps->model, asked.config, attr->precise_ip);

	event->code = asked;
	if (config != asked.config && !counter_event_raw(counters, config, 0, &event->code, error))
		return false;
	event->memory = memory_of(caps->model, config);
	event->period = event->memory ? DEFAULT_MEMORY_PERIOD : DEFAULT_PERIOD;
	if (attr->period)
		event->period = attr->period;
	return check_event(caps->model, asked.config, config, error) &&
	       choose_groups(caps, attr, event, error) && choose_threshold(attr, event, error) &&
	       choose_counters(caps, attr->precise_ip, event, error);
}

uint64_t pebs_architectural_groups(uint64_t groups)
{
	const uint64_t branches = FIELD_GET(PEBS_BRANCHES_LESS_ONE, groups) + 1;

	return (groups & PEBS_GROUP_MEMORY ? ARCH_MEMORY : 0) |
	       (groups & PEBS_GROUP_REGISTERS ? ARCH_REGISTERS : 0) |
	       (groups & PEBS_GROUP_XMM ? ARCH_XMM : 0) |
	       (groups & PEBS_GROUP_BRANCHES
	                ? FIELD_PUT(ARCH_BRANCHES, min_u64((branches + 7) / 8, 3))
	                : 0);
}
