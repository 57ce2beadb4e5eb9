#include "pmu/counters/pure/event.h"

#include <inttypes.h>

#define DRIVER_BITS (SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT | SELECT_ENABLE)
#define INTEL_PRECISE_INSTRUCTIONS 0x01c0
#define AMD_PAIRED_EVENT 0x003
#define EVEN_COUNTERS 0x5555

/* perf's name for fixed counter `index`: event 0 with a unit mask of index + 1. */
#define FIXED_ONLY(index) FIELD_PUT(SELECT_UMASK, (index) + 1)

static const struct {
	uint16_t code;
	uint32_t listed_as; /* its bit among the architectural events */
} intel_hardware[HARDWARE_EVENTS] = {
        [HARDWARE_CYCLES] = {.code = 0x003c, .listed_as = BIT(0)},
        [HARDWARE_INSTRUCTIONS] = {.code = 0x00c0, .listed_as = BIT(1)},
        [HARDWARE_BUS_CYCLES] = {.code = 0x013c, .listed_as = BIT(2)},
        [HARDWARE_CACHE_REFERENCES] = {.code = 0x4f2e, .listed_as = BIT(3)},
        [HARDWARE_CACHE_MISSES] = {.code = 0x412e, .listed_as = BIT(4)},
        [HARDWARE_BRANCHES] = {.code = 0x00c4, .listed_as = BIT(5)},
        [HARDWARE_BRANCH_MISSES] = {.code = 0x00c5, .listed_as = BIT(6)},
        [HARDWARE_REF_CYCLES] = {.code = FIXED_ONLY(2)},
};

/* The fixed counters that can count `config`. They have no edge, invert or threshold. */
static uint64_t fixed_counters_for(const struct counter_caps *caps, uint64_t config)
{
	const uint64_t twins[] = {0x00c0, 0x003c, caps->model->hardware[HARDWARE_REF_CYCLES],
	                          0x01a4, 0x0073, 0x019c,
	                          0x02c2};

	for (unsigned i = 0; caps->vendor == VENDOR_INTEL && config && i < ARRAY_SIZE(twins); i++)
		if (config == twins[i] || config == FIXED_ONLY(i))
			return FIXED_COUNTER(i);
	return 0;
}

static uint64_t general_counters_for(const struct counter_caps *caps, uint64_t config,
                                     unsigned number)
{
	const struct placement_rule *rule = caps->model->placement;

	if (caps->vendor == VENDOR_INTEL && number == 0)
		return 0;
	if (caps->vendor == VENDOR_INTEL && (config & SELECT_INTEL_IN_TX_CHECKPOINTED))
		return BIT(2);
	for (; rule && (rule->counters || rule->refused); rule++)
		if (number >= rule->first && number <= max_u64(rule->first, rule->last) &&
		    (!rule->umask || rule->umask == FIELD_GET(SELECT_UMASK, config)))
			return rule->counters;
	return GENERAL_COUNTERS;
}

static unsigned event_number(const struct counter_caps *caps, uint64_t config)
{
	const uint64_t high =
	        caps->vendor == VENDOR_AMD ? FIELD_GET(SELECT_AMD_EVENT_HIGH, config) : 0;

	return high << 8 | FIELD_GET(SELECT_EVENT, config);
}

static bool is_offcore(const struct counter_model *model, uint64_t config)
{
	const uint64_t code = config & SELECT_CODE;

	for (unsigned i = 0; code && i < OFFCORE_REGISTERS; i++)
		if (code == model->offcore_events[i])
			return true;
	return false;
}

/* FRONTEND_RETIRED, and two events that later cores qualify through the same register. */
static bool is_frontend(const struct counter_model *model, uint64_t config)
{
	const uint64_t code = config & SELECT_CODE;

	return model->has_frontend_msr &&
	       (FIELD_GET(SELECT_EVENT, code) == 0xc6 || code == 0x40ad || code == 0x04c2);
}

static bool describe(const struct counter_caps *caps, uint64_t config, uint64_t response,
                     uint64_t allowed, struct counter_event *event, struct error *error)
{
	const struct counter_model *model = caps->model;
	const unsigned number = event_number(caps, config);
	const bool precise = (config & SELECT_CODE) == INTEL_PRECISE_INSTRUCTIONS;

	*event = (struct counter_event){
	        .config = config,
	        .counters = general_counters_for(caps, config, number) |
	                    fixed_counters_for(caps, config),
	        .paired = model->pairs_counters && number == AMD_PAIRED_EVENT,
	        .offcore = is_offcore(model, config),
	        .frontend = response && is_frontend(model, config),
	        .response = response,
	        .min_period = max_u64(max_u64(COUNTER_MIN_PERIOD, model->min_period),
	                              precise ? model->precise_min_period : 0),
	        .period_step = precise && model->precise_step ? model->precise_step : 1,
	};
	event->counters &= allowed & caps->counters & (event->paired ? EVEN_COUNTERS : UINT64_MAX);
	if (response && !event->offcore && !event->frontend)
		return refuse(error,
		              "0x%" PRIx64 " is no offcore response or front-end event of %s",
		              config, caps->pmu_name);
	return event->counters ||
	       refuse(error, "no counter of %s can count event 0x%" PRIx64, caps->pmu_name, config);
}

bool counter_event_raw(const struct counter_caps *caps, uint64_t config, uint64_t response,
                       struct counter_event *event, struct error *error)
{
	const uint64_t unknown = config & ~DRIVER_BITS & ~caps->config_bits;

	if (unknown)
		return refuse(error, "%s has no event-select bits 0x%" PRIx64, caps->pmu_name,
		              unknown);
	return describe(caps, config & ~DRIVER_BITS, response, UINT64_MAX, event, error);
}

static bool refuse_uncounted(const struct counter_caps *caps, struct error *error)
{
	return refuse(error, "%s (%s) has no such event", caps->pmu_name, caps->model->name);
}

bool counter_event_hardware(const struct counter_caps *caps, uint64_t id,
                            struct counter_event *event, struct error *error)
{
	if (caps->model->hardware[id])
		return describe(caps, caps->model->hardware[id], 0, UINT64_MAX, event, error);
	if (caps->vendor != VENDOR_INTEL)
		return refuse_uncounted(caps, error);

	/* An event that CPUID marks absent can still have a fixed counter. */
	const bool listed = caps->architectural_events & intel_hardware[id].listed_as;

	return describe(caps, intel_hardware[id].code, 0, listed ? UINT64_MAX : FIXED_COUNTERS,
	                event, error) ||
	       refuse_uncounted(caps, error);
}

static bool is_meaningless(unsigned cache, unsigned operation)
{
	if (cache == CACHE_ITLB || cache == CACHE_BPU)
		return operation != CACHE_READ;
	return cache == CACHE_L1I && operation == CACHE_WRITE;
}

bool counter_event_cache(const struct counter_caps *caps, uint64_t config,
                         struct counter_event *event, struct error *error)
{
	const struct counter_model *model = caps->model;
	const unsigned cache = bits(config, 7, 0);
	const unsigned operation = bits(config, 15, 8);
	const unsigned result = bits(config, 23, 16);
	const uint64_t code = model->cache ? model->cache->codes[cache][operation][result] : 0;
	const uint64_t response =
	        model->offcore_cache ? model->offcore_cache->codes[cache][operation][result] : 0;

	if (code == EVENT_MEANINGLESS || is_meaningless(cache, operation))
		return refuse(error, "that operation has no meaning for that cache");
	if (cache == CACHE_BPU)
		return counter_event_hardware(
		        caps, result == CACHE_MISS ? HARDWARE_BRANCH_MISSES : HARDWARE_BRANCHES,
		        event, error);
	if (!code && !response)
		return refuse_uncounted(caps, error);
	return describe(caps, response ? model->offcore_events[0] : code, response, UINT64_MAX,
	                event, error);
}

bool counter_event_encode(const struct counter_caps *caps, const struct event_route *route,
                          uint64_t response, struct counter_event *event, struct error *error)
{
	if (route->kind == EVENT_HARDWARE)
		return counter_event_hardware(caps, route->config, event, error);
	if (route->kind == EVENT_CACHE)
		return counter_event_cache(caps, route->config, event, error);
	return counter_event_raw(caps, route->config, response, event, error);
}
