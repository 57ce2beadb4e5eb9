/* The drivers' tables of events, against the lists that Intel and AMD publish through perf. */
#include "pmu/counters/pure/topdown.h"
#include "pmu/pebs/pure/event.h"
#include "tests/unit/expect.h"
#include "tests/unit/part.h"
#include "tools/each.h"
#include "tools/events/perf_table.h"

/* One of each list that differs from its neighbours. `general` is the number of counters. */
static const struct listed_core {
	unsigned family, model;
	uint32_t type;
	unsigned general;
} listed_cores[] = {
        {6, 0x1c, 0, 2},          {6, 0x37, 0, 2},           {6, 0x57, 0, 2},
        {6, 0x5c, 0, 4},          {6, 0x7a, 0, 4},           {6, 0x96, 0, 4},
        {6, 0x1a, 0, 4},          {6, 0x2c, 0, 4},           {6, 0x2a, 0, 4},
        {6, 0x3a, 0, 4},          {6, 0x3c, 0, 4},           {6, 0x3d, 0, 4},
        {6, 0x5e, 0, 4},          {6, 0x55, 0, 4},           {6, 0x7e, 0, 8},
        {6, 0x6a, 0, 8},          {6, 0x8f, 0, 8},           {6, 0xad, 0, 8},
        {6, 0x97, 0x40000001, 8}, {6, 0x97, 0x20000001, 6},  {6, 0xaa, 0x40000002, 8},
        {6, 0xaa, 0x20000002, 8}, {6, 0xbd, 0x40000003, 10}, {6, 0xbd, 0x20000003, 8},
        {0x17, 0x01, 0, 6},       {0x17, 0x31, 0, 6},        {0x19, 0x01, 0, 6},
        {0x19, 0x11, 0, 6},       {0x1a, 0x02, 0, 6},
};

struct core {
	struct cpu_model cpu;
	uint32_t type;
	struct counter_caps counters;
	struct pebs_caps pebs;
	const struct perf_table *list;
};

static struct error error;

/* A table is kept to the program's end. */
const char *__asan_default_options(void); // NOLINT(*-reserved-identifier,cert-dcl*)
const char *__asan_default_options(void)  // NOLINT(*-reserved-identifier,cert-dcl*)
{
	return "detect_leaks=0";
}

static void on_each_core(void (*judge)(const struct core *core))
{
	static char folder[] = "build/pmu-events";

	perf_tables_flag = folder;
	for (size_t i = 0; i < ARRAY_SIZE(listed_cores); i++) {
		const struct listed_core *listed = &listed_cores[i];
		struct part part = core_of(listed->family, listed->model, listed->type);
		const struct cpuid_source source = {query, &part};

		part.amd = listed->family > 6;
		part.extended_ecx = BIT(23);
		part.leaf_a =
		        (struct cpuid_regs){0x08300006 | listed->general << 8, 0, 0x7f, 0x604};

		struct core core = {cpu_model_from_cpuid(&source), listed->type, caps_of(part)};

		core.counters.config_bits = UINT64_MAX;
		core.pebs = (struct pebs_caps){.model = pebs_model_of(&core.cpu, core.type),
		                               .counters = UINT64_MAX};
		core.list = perf_table_of(&core.cpu);
		cr_assert(core.list, "model %#x has no list", listed->model);
		judge(&core);
	}
}

static bool is_of(const struct core *core, const struct perf_event *event)
{
	return g_str_equal(event->pmu, "cpu") ||
	       g_str_equal(event->pmu, core_type_is_atom(core->type) ? "cpu_atom" : "cpu_core");
}

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

/* Where Linux's driver or the manual contradicts the list, the driver follows them. */
static const struct {
	const char *lists;
	uint16_t code, counters;
} disputed[] = {
        {"knightslanding", 0x00c0, 0x3}, {"nehalem|westmere", 0x100b, 0xf},
        {"nehalem", 0x01b7, 0xf},        {"skylake", 0x01c0, 0x2},
        {"lunarlake", 0x01cd, 0x3fc},    {"lunarlake", 0x05d0, 0x3},
};

static uint64_t listed_counters(const struct core *core, const struct perf_event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(disputed); i++)
		if ((event->config & SELECT_CODE) == disputed[i].code &&
		    matches(disputed[i].lists, core->list->name))
			return disputed[i].counters;
	return event->counters ?: core->counters.counters & GENERAL_COUNTERS;
}

static void judge_placement(const struct core *core)
{
	for_each_element(struct perf_event, listed, core->list->events) {
		struct counter_event event = {0};

		if (!is_of(core, listed) || !(listed->config & SELECT_EVENT))
			continue;
		counter_event_raw(&core->counters, listed->config, 0, &event, &error);

		const uint64_t general = event.counters & GENERAL_COUNTERS;

		expect_eq(general, event.paired ? 0x15 : listed_counters(core, listed), "%s on %s",
		          listed->name, core->list->name);
	}
}

Test(vendor_lists, each_event_goes_on_the_counters_that_its_list_gives)
{
	on_each_core(judge_placement);
}

/* Nehalem's one offcore register is not driven. */
static void judge_extra_registers(const struct core *core)
{
	for_each_element(struct perf_event, listed, core->list->events) {
		const bool offcore = listed->msr == 0x1a6 || listed->msr == 0x1a7;
		struct counter_event event = {0};

		if (!is_of(core, listed) || !listed->config1 ||
		    (offcore && g_str_has_prefix(core->list->name, "nehalem")))
			continue;
		counter_event_raw(&core->counters, listed->config, listed->config1, &event, &error);
		cr_expect(event.offcore == offcore && event.frontend == (listed->msr == 0x3f7) &&
		                  (listed->msr != 0x3f6 ||
		                   (listed->config & SELECT_CODE) == core->pebs.model->loads),
		          "%s on %s needs MSR %#x", listed->name, core->list->name, listed->msr);
	}
}

Test(vendor_lists, each_event_gets_the_extra_register_that_its_list_gives)
{
	on_each_core(judge_extra_registers);
}

/* Bonnell's list names three events that the manual does not. */
static void judge_precise_events(const struct core *core)
{
	for_each_element(struct perf_event, listed, core->list->events) {
		const struct event_route route = {.config = listed->config & SELECT_CODE};
		struct pebs_event event;

		if (!is_of(core, listed) || !listed->precise ||
		    (g_str_equal(core->list->name, "bonnell") &&
		     (listed->config & SELECT_EVENT) < 0xc0))
			continue;
		cr_expect(pebs_event_encode(&core->pebs, &core->counters,
		                            &(struct event_attr){.precise_ip = 1}, &route, &event,
		                            &error),
		          "%s on %s: %s", listed->name, core->list->name, error.text);
	}
}

Test(vendor_lists, each_precise_event_can_be_recorded)
{
	on_each_core(judge_precise_events);
}

/* Codes that join several unit masks, or that Linux uses though the core's list lacks them. */
static const struct {
	const char *lists;
	uint64_t code;
} unlisted[] = {
        {"amdzen", 0xff60},    {"amdzen", 0xc860},    {"amdzen", 0xff5a},    {"amdzen", 0xff85},
        {"lunarlake", 0xe124}, {"lunarlake", 0xe424}, {"lunarlake", 0x7271}, {"lunarlake", 0x8d71},
        {"lunarlake", 0x0473}, {"lunarlake", 0x0373}, {"lunarlake", 0x0174},
};

static bool is_named(const struct core *core, uint64_t config, uint64_t response, const char *name)
{
	for_each_element(struct perf_event, listed, core->list->events)
		if (listed->config == config && listed->config1 == response &&
		    is_of(core, listed) && matches(name, listed->name))
			return true;
	return false;
}

static void expect_named(const struct core *core, uint64_t config, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(unlisted); i++)
		if (config == unlisted[i].code && matches(unlisted[i].lists, core->list->name))
			return;
	cr_expect(is_named(core, config, 0, name), "%#lx on %s is not %s", config, core->list->name,
	          name);
}

static const char *const hardware_names[HARDWARE_EVENTS] = {
        [HARDWARE_CYCLES] = "CLK_UNHALTED.(THREAD|CORE)|ls_not_halted_cyc",
        [HARDWARE_INSTRUCTIONS] = "INST_RETIRED.ANY|ex_ret_instr",
        [HARDWARE_CACHE_REFERENCES] = "LAT_CACHE.REFERENCE|l2_request",
        [HARDWARE_CACHE_MISSES] = "LAT_CACHE.MISS|ic_dc_miss_in_l2",
        [HARDWARE_BRANCHES] = "BR_INST_RETIRED.ALL|ex_ret_brn$",
        [HARDWARE_BRANCH_MISSES] = "BR_MISP_(RETIRED.ALL|EXEC.ANY)|ex_ret_brn_misp",
        [HARDWARE_BUS_CYCLES] = "UNHALTED.REF",
        [HARDWARE_STALLED_FRONTEND] = "(dq|queue)_empty",
        [HARDWARE_STALLED_BACKEND] = "back_pressure",
        [HARDWARE_REF_CYCLES] = "UNHALTED.REF|p0_freq_cyc",
};

#define LOADS "RETIRED.ALL_LOADS"
#define STORES "RETIRED.ALL_STORES"

static const char *const cache_names[CACHE_IDS][CACHE_OPERATIONS][CACHE_RESULTS] = {
        [CACHE_L1D][CACHE_READ] = {LOADS "|ls_dc_accesses|ld_dispatch",
                                   "L1D.REPLACEMENT|ALL_DEMAND_DATA_RD"},
        [CACHE_L1D][CACHE_WRITE] = {STORES},
        [CACHE_L1I][CACHE_READ] = {"ICACHE.ACCESSES|ic_fw32$|instruction_cache_accesses",
                                   "ICACHE.*MISS|ALL_CODE_RD|ic_fw32_miss|instruction_cache_miss"},
        [CACHE_LL][CACHE_READ] = {"DATA_RD.ANY_RESPONSE", "DATA_RD.L3_MISS$"},
        [CACHE_LL][CACHE_WRITE] = {"RFO.ANY_RESPONSE", "RFO.L3_MISS$"},
        [CACHE_DTLB][CACHE_READ] =
                {LOADS "|l1_d_tlb_miss.all$",
                 "LOAD_MISSES.(MISS_CAUSES_A_WALK|WALK_COMPLETED)$|l2_dtlb_misses|"
                 "all_l2_miss"},
        [CACHE_DTLB][CACHE_WRITE] = {STORES, "STORE_MISSES.(MISS_CAUSES_A_WALK|WALK_COMPLETED)$"},
        [CACHE_ITLB][CACHE_READ] =
                {"INST_RETIRED.ANY|ITLB_MISSES.STLB_HIT$|l1_tlb_miss_l2.*hit",
                 "ITLB.(MISS|FILLS)$|ITLB_MISSES.(MISS_CAUSES_A_WALK|WALK_COMPLETED)$"},
        [CACHE_NODE][CACHE_READ] = {"DATA_RD.LOCAL_DRAM", "DATA_RD.REMOTE_DRAM"},
        [CACHE_NODE][CACHE_WRITE] = {"RFO.LOCAL_DRAM", "RFO.REMOTE_DRAM"},
};

/* A response that no list has must at least ask for the right request: a read, or an RFO. */
static void judge_cache_event(const struct core *core, unsigned cache, unsigned operation,
                              unsigned result)
{
	const char *name = cache_names[cache][operation][result] ?: "^$";
	struct counter_event event;

	if (cache == CACHE_BPU ||
	    !counter_event_cache(&core->counters, CACHE_CONFIG(cache, operation, result), &event,
	                         &error))
		return;
	if (!event.response)
		expect_named(core, event.config, name);
	else if (is_named(core, event.config, event.response, ""))
		cr_expect(is_named(core, event.config, event.response, name),
		          "response %#lx on %s is not %s", event.response, core->list->name, name);
	else
		expect_eq(event.response & MASK(15, 0), BIT(operation), "%s", core->list->name);
}

/* The oldest lists leave out architectural events, so Skylake's speaks for those. */
static void judge_generic_events(const struct core *core)
{
	struct counter_event event;

	for (unsigned id = 0; id < HARDWARE_EVENTS; id++)
		if (core->counters.model->hardware[id] || g_str_equal(core->list->name, "skylake"))
			if (counter_event_hardware(&core->counters, id, &event, &error))
				expect_named(core, event.config, hardware_names[id]);
	for (unsigned cache = 0; cache < CACHE_IDS; cache++)
		for (unsigned operation = 0; operation < CACHE_OPERATIONS; operation++)
			for (unsigned result = 0; result < CACHE_RESULTS; result++)
				judge_cache_event(core, cache, operation, result);
	if (core->counters.model->smi_event)
		expect_named(core, core->counters.model->smi_event, "ls_smi_rx");
	if (core->pebs.model && core->pebs.model->stores)
		expect_named(core, core->pebs.model->stores, "STORE");
}

Test(vendor_lists, generic_events_count_what_their_names_say)
{
	on_each_core(judge_generic_events);
}

/* AMD lists no event with a threshold. */
static void judge_topdown_events(const struct core *core)
{
	const struct topdown_design *design = topdown_design_of(&core->cpu, core->type);
	const struct topdown_counts counts =
	        design ? topdown_events(design) : (struct topdown_counts){0};

	for (size_t i = 0; i < counts.count; i++)
		expect_named(core, counts.configs[i] & ~(design->zen ? SELECT_THRESHOLD : 0), "");
}

Test(vendor_lists, topdown_counts_only_listed_events)
{
	on_each_core(judge_topdown_events);
}
