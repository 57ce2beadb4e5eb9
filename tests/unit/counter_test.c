#include "lib/random.h"
#include "pmu/counters/pure/event.h"
#include "pmu/counters/pure/placement.h"
#include "pmu/counters/pure/terms.h"
#include "tests/unit/expect.h"
#include "tests/unit/part.h"

static const struct part haswell = {.signature = 0x306c3, .leaf_a = {0x07300403, 0, 0, 0x603}};
static const struct part broadwell = {.signature = 0x306d4, .leaf_a = {0x07300403, 0, 0, 0x603}};
static const struct part golden_cove = {.signature = 0x90672,
                                        .leaf_7_edx = HYBRID,
                                        .core_type = 0x40000001,
                                        .leaf_a = {0x07300605, 0, 7, 0x8603}};
static const struct part skymont = {.signature = 0xb06d1,
                                    .leaf_7_edx = HYBRID,
                                    .core_type = 0x20000003,
                                    .leaf_a = {0x0d300806, 0x280, 7, 0x8603},
                                    .leaf_23 = {{0xf, 3}, {0xff, 0x77}, {0}, {0x1f7f}}};
static const struct part k10 = {.amd = true, .signature = 0x100f80};
static const struct part bulldozer = {.amd = true, .signature = 0x600f12, .extended_ecx = BIT(23)};
static const struct part zen4 = {
        .amd = true, .signature = 0xa10f11, .extended_ecx = BIT(23), .leaf_22 = {7, 6}};

static struct error error;

/* Each gives an event with no counters for a refusal. */
static struct counter_event encode(struct part part, uint64_t config,
                                   bool (*encoder)(const struct counter_caps *, uint64_t,
                                                   struct counter_event *, struct error *))
{
	const struct counter_caps caps = caps_of(part);
	struct counter_event event;

	return encoder(&caps, config, &event, &error) ? event : (struct counter_event){0};
}

static bool raw_alone(const struct counter_caps *caps, uint64_t config, struct counter_event *event,
                      struct error *why)
{
	return counter_event_raw(caps, config, 0, event, why);
}

#define HARDWARE(part, id) encode(part, id, counter_event_hardware)
#define CACHE(part, config) encode(part, config, counter_event_cache)
#define RAW(part, config) encode(part, config, raw_alone)

Test(counter_caps, alder_lake_gets_its_extra_counters_once)
{
	struct part part = golden_cove;

	expect_eq(caps_of(part).enumerated, 0x70000003f);
	expect_eq(caps_of(part).counters, 0xf000000ff);
	part.leaf_a = (struct cpuid_regs){0x08300805, 0, 0xf, 0x8604};
	expect_eq(caps_of(part).counters, 0xf000000ff);
	part = golden_cove;
	part.core_type = 0;
	expect_text(caps_of(part).pmu_name, "cpu_core");
	part.core_type = 0x20000001;
	expect_eq(caps_of(part).counters, 0x70000003f);
	expect_text(caps_of(part).pmu_name, "cpu_atom");
	expect_eq(caps_of(part).model->unmask, UNMASK_MID);
}

Test(counter_caps, version_6_with_a_hole)
{
	const struct counter_caps caps = caps_of(skymont);

	expect_eq(caps.counters, 0x77000000ff);
	expect_eq(counter_value_msr(&caps, 2), 0x1908);
	expect_eq(counter_select_msr(&caps, 2), 0x1909);
	expect_eq(counter_value_msr(&caps, 36), 0x1990);
	expect_eq(counter_rdpmc_index(36), 0x40000004);
	expect_eq(RAW(skymont, 0x0073).counters, 0x10000000ff);
	expect_eq(RAW(skymont, 0x019c).counters, 0x20000000ff);
	expect_eq(RAW(skymont, 0x02c2).counters, 0x40000000ff);
	expect_eq(RAW(golden_cove, 0x01a4).counters, 0x8000000ff);
	expect_eq(RAW(skymont, 0x0400).counters, 0);
}

Test(counter_caps, write_width_limits_the_period)
{
	struct counter_caps caps = caps_of(haswell);

	counter_caps_add_capabilities(&caps, 0x12c4);
	expect_eq(counter_max_period(&caps, 0), 0x7fffffff);
	counter_caps_add_capabilities(&caps, 0x32c4);
	expect_eq(counter_max_period(&caps, 0), BIT(47) - 1);
	expect_eq(counter_value_msr(&caps, 1), 0x4c2);
}

Test(counter_caps, absent_and_partial)
{
	struct part part = haswell;

	part.leaf_a = (struct cpuid_regs){0x07300202};
	expect_eq(caps_of(part).counters, 0x700000003);
	part.leaf_1_ecx = HYPERVISOR;
	expect_eq(caps_of(part).counters, 0x3);
	part.leaf_a = (struct cpuid_regs){0x07300201, 0, 0, 0x603};
	expect_eq(caps_of(part).counters, 0x3);
	cr_expect(!caps_of(part).status_msr);
	part.leaf_a = (struct cpuid_regs){0x07000202};
	cr_expect(caps_of(part).absent);
	part.leaf_a = (struct cpuid_regs){0};
	expect_part(caps_of(part).absent, "hypervisor");
	expect_part(caps_of((struct part){.zhaoxin = true}).absent, "no driver for this vendor");
}

/* A guest is taken at its word, so nothing is added to what the leaf says. */
Test(counter_caps, leaf_0xa_field_by_field)
{
	static const struct {
		struct cpuid_regs leaf;
		uint64_t counters;
		uint32_t events;
	} cases[] = {
	        {{0x07300402, 0x44, 0, 0x621}, 0x10000000f, 0x3b},
	        {{0x03200404, 0, 0x70, 0x403}, 0x70000000f, 0x07},
	        {{0x081f0405, 0, 0x05, 0x603}, 0x500000000, 0xff},
	        {{0x08300c05, 0, 0, 0x603}, 0x7000003ff, 0xff},
	        {{0x083f0c06, 0, 0, 0x803}, 0xfff, 0xff},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct counter_caps caps = caps_of((struct part){
		        .signature = 0x506e3, .leaf_1_ecx = HYPERVISOR, .leaf_a = cases[i].leaf});

		expect_eq(caps.counters, cases[i].counters, "case %zu", i);
		expect_eq(caps.architectural_events, cases[i].events, "case %zu", i);
	}
	expect_eq(caps_of(skymont).architectural_events, 0x1f7f);
}

static struct name_list terms_of(struct part part)
{
	const struct counter_caps caps = caps_of(part);
	struct event_format formats[COUNTER_MAX_TERMS] = {0};
	struct name_list names = {0};

	counter_list_terms(&caps, formats);
	for (const struct event_format *term = formats; term->name; term++) {
		cr_expect(counter_is_term(term->name));
		name_list_add(&names,
		              words_("%s:%d", term->name, __builtin_popcountll(term->mask)).text);
	}
	return names;
}

#define EXTRA_TERMS "offcore_rsp:64,ldlat:16,frontend:24"

Test(counter_caps, each_core_offers_the_terms_that_it_has)
{
	struct part tsx = haswell, version_2 = haswell;

	tsx.leaf_7_ebx = BIT(11);
	version_2.leaf_a.eax--;
	expect_text(terms_of(version_2).text, "event:8,umask:8,edge:1,inv:1,cmask:8," EXTRA_TERMS);
	expect_text(terms_of(tsx).text,
	            "event:8,umask:8,edge:1,any:1,inv:1,cmask:8,in_tx:1,in_tx_cp:1," EXTRA_TERMS);
	expect_text(terms_of(skymont).text,
	            "event:8,umask:16,edge:1,inv:1,cmask:8,eq:1," EXTRA_TERMS);
	expect_text(terms_of(k10).text, "event:12,umask:8,edge:1,inv:1,cmask:8");
	expect_eq(RAW(tsx, BIT(33) | 0x3c).counters, 0x4);
	cr_expect(!counter_is_term("period"));
}

Test(counter_caps, microcode_takes_counter_3_only_on_skylake_with_working_tsx)
{
	for (unsigned have = 0; have < 8; have++) {
		struct part part = core_of(6, have & 1 ? 0x5e : 0x7e, 0);

		part.leaf_7_edx = (have & 2 ? BIT(13) : 0) | (have & 4 ? 0 : BIT(11));
		expect_eq(caps_of(part).reserved, have == 7 ? BIT(3) : 0);
	}
}

Test(counter_caps, only_arrow_lake_h_has_a_third_pmu)
{
	static const struct {
		unsigned model;
		uint32_t core_type;
		const char *name;
	} cases[] = {{0xc5, CORE_TYPE_CRESTMONT, "cpu_lowpower"},
	             {0xc5, CORE_TYPE_SKYMONT, "cpu_atom"},
	             {0xaa, CORE_TYPE_CRESTMONT, "cpu_atom"}};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct part part = core_of(6, cases[i].model, cases[i].core_type);

		part.leaf_7_edx = HYBRID;
		expect_text(caps_of(part).pmu_name, cases[i].name);
	}
}

Test(counter_caps, amd_schemes)
{
	const struct counter_caps legacy = caps_of(k10), extended = caps_of(bulldozer);
	struct part guest = zen4;

	guest.leaf_1_ecx = HYPERVISOR;
	expect_eq(caps_of(guest).unmask, UNMASK_EARLY);
	expect_eq(caps_of(zen4).unmask, UNMASK_UNTRIED);
	expect_eq(caps_of(zen4).version, 2);
	expect_eq(extended.version, 1);
	expect_eq(legacy.counters, 0xf);
	expect_eq(counter_value_msr(&legacy, 3), 0xc0010007);
	expect_eq(extended.counters, 0x3f);
	expect_eq(counter_select_msr(&extended, 5), 0xc001020a);
	expect_eq(extended.status_msr, 0);
	expect_eq(caps_of(zen4).status_msr, 0xc0000300);
}

Test(counter_event, generic)
{
	struct part no_cycles = haswell;

	no_cycles.leaf_a.ebx = BIT(0) | BIT(5);
	expect_eq(HARDWARE(haswell, HARDWARE_CYCLES).counters, 0x20000000f);
	expect_eq(HARDWARE(no_cycles, HARDWARE_CYCLES).counters, 0x200000000);
	expect_eq(HARDWARE(no_cycles, HARDWARE_BRANCHES).counters, 0);
	expect_eq(HARDWARE(haswell, HARDWARE_REF_CYCLES).counters, 0x400000000);
	expect_eq(HARDWARE(golden_cove, HARDWARE_REF_CYCLES).counters, 0x4000000ff);
	expect_eq(HARDWARE(zen4, HARDWARE_REF_CYCLES).config, 0x100000120);
	expect_eq(HARDWARE(haswell, HARDWARE_STALLED_FRONTEND).counters, 0);
}

Test(counter_event, each_architectural_event_can_be_marked_absent)
{
	static const enum hardware_event by_bit[] = {
	        HARDWARE_CYCLES,           HARDWARE_INSTRUCTIONS, HARDWARE_BUS_CYCLES,
	        HARDWARE_CACHE_REFERENCES, HARDWARE_CACHE_MISSES, HARDWARE_BRANCHES,
	        HARDWARE_BRANCH_MISSES};
	struct part part = haswell;

	for (unsigned absent = 0; absent < ARRAY_SIZE(by_bit); absent++) {
		part.leaf_a.ebx = BIT(absent);
		for (unsigned bit = 0; bit < ARRAY_SIZE(by_bit); bit++)
			expect_eq(HARDWARE(part, by_bit[bit]).counters & 0xf,
			          bit == absent ? 0 : 0xf);
	}
}

Test(counter_event, cache)
{
	expect_eq(CACHE(haswell, 0x10003).config, 0x0108);
	expect_eq(CACHE(golden_cove, 0x10003).config, 0x0e12);
	expect_eq(CACHE(skymont, 0x10003).config, 0x0e08);
	expect_eq(CACHE(zen4, 0x10003).config, 0xf045);
	expect_eq(CACHE(zen4, 0x10005).config, 0x00c3);
	expect_eq(CACHE(haswell, 0x10002).config, 0x01b7);
	expect_eq(CACHE(haswell, 0x10002).response, 0x3fb8400001);
	cr_expect(!CACHE(skymont, 0x10000).counters);
	expect_part(error.text, "no such event");
	cr_expect(!CACHE(haswell, 0x101).counters);
	expect_part(error.text, "no meaning");
	cr_expect(!CACHE(haswell, 0x104).counters);
	expect_part(error.text, "no meaning");
	cr_expect(!CACHE(haswell, 0x205).counters);
	expect_part(error.text, "no meaning");
	expect_eq(CACHE(haswell, 0x100).config, 0x82d0);
	cr_expect(!CACHE(zen4, 0x206).counters);
	expect_part(error.text, "no meaning");
}

Test(counter_event, limits)
{
	expect_eq(RAW(haswell, 0x01c0).counters, 0x2);
	expect_eq(RAW(haswell, 0x01c0).min_period, 128);
	expect_eq(RAW(haswell, 0x00c4).min_period, 32);
	expect_eq(RAW(broadwell, 0x01c0).period_step, 64);
	expect_eq(RAW(core_of(6, 0x1a, 0), 0x00c4).min_period, 32);
	expect_eq(RAW(zen4, 0x5300c0).min_period, 2);
	expect_eq(RAW(golden_cove, 0x81d0).counters, 0xf);
	expect_eq(RAW(golden_cove, 0x412e).counters, 0xff);
	expect_eq(RAW(golden_cove, 0x010000c0).counters, 0xff);
	expect_eq(RAW(bulldozer, 0x76).counters, 0x7);
	expect_eq(RAW(bulldozer, 0xe0).counters, 0);
	cr_expect(RAW(zen4, 0xff03).paired);
	expect_eq(RAW(zen4, 0xff03).counters, 0x15);
	cr_expect(!RAW(haswell, 0x1000000c0).counters);
	expect_part(error.text, "0x100000000");
}

Test(counter_models, a_core_is_found_by_model_and_by_type)
{
	static const struct {
		unsigned family, model;
		uint32_t core_type;
		enum unmask_order unmask;
		const char *name;
		uint64_t llc_read_miss;
	} cases[] = {
	        {6, 0x0f, 0, UNMASK_EARLY, "Core 2", 0},
	        {6, 0x66, 0, UNMASK_LATE, "Skylake", 0x3ffc020001},
	        {6, 0x6a, 0, UNMASK_LATE, "Sunny Cove", 0x3fbfc00001},
	        {6, 0x8a, 0x40000000, UNMASK_LATE, "Sunny Cove", 0x3ffc020001},
	        {6, 0x8a, 0x20000000, UNMASK_LATE, "Tremont", 0},
	        {6, 0x57, 0, UNMASK_EARLY, "Knights Landing", 0},
	        {6, 0x75, 0, UNMASK_EARLY, "Silvermont", 0},
	        {6, 0xd7, 0x40000001, UNMASK_LATE, "Golden Cove", 0x3fbfc00001},
	        {6, 0xbe, 0x20000001, UNMASK_MID, "Gracemont", 0x3f84400001},
	        {6, 0xbe, 0, UNMASK_MID, "Gracemont", 0x3f84400001},
	        {6, 0xaf, 0x20000002, UNMASK_MID, "Crestmont", 0x3fbfc00001},
	        {6, 0xc5, 0x20000002, UNMASK_MID, "Crestmont", 0x3fbfc00001},
	        {6, 0xc5, 0x20000003, UNMASK_MID, "Skymont", 0x13fbfc00001},
	        {6, 0xc5, 0x40000003, UNMASK_LATE, "Lion Cove", 0xfe7f8000001},
	        {6, 0xbd, 0x40000003, UNMASK_LATE, "Lion Cove", 0x9e7fa000001},
	        {6, 0xcc, 0x40000004, UNMASK_LATE, "Cougar Cove", 0x9e7fa000001},
	        {6, 0xcc, 0x20000004, UNMASK_MID, "Darkmont", 0x13fbfc00001},
	        {6, 0xdd, 0x20000004, UNMASK_MID, "Darkmont", 0x33fbfc00001},
	        {19, 0x01, 0x40000005, UNMASK_LATE, "Panther Cove", 0xfffff000000001},
	        {18, 0x03, 0x40000005, UNMASK_LATE, "Coyote Cove", 0xff03f000000001},
	        {18, 0x01, 0x20000005, UNMASK_MID, "Arctic Wolf", 0xff03f000000009},
	        {6, 0xfe, 0x20000003, UNMASK_MID, "Skymont", 0x13fbfc00001},
	        {18, 0x3c, 0x20000009, UNMASK_MID, "architectural", 0},
	        {18, 0x3c, 0x40000009, UNMASK_LATE, "architectural", 0},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct part part =
		        core_of(cases[i].family, cases[i].model, cases[i].core_type);

		expect_text(caps_of(part).model->name, cases[i].name);
		expect_eq(caps_of(part).unmask, cases[i].unmask);
		expect_eq(CACHE(part, 0x10002).response, cases[i].llc_read_miss);
	}
	cr_expect(caps_of(core_of(18, 0x3c, 0x20000009)).model->errata & COUNTER_IRET_BRANCHES);
	expect_eq(caps_of(core_of(19, 1, 0)).model->offcore_msr, 0x3e0);
	expect_eq(CACHE(core_of(6, 0xad, 0x40000002), 0x00006).response, 0x104000001);
	expect_eq(CACHE(core_of(6, 0x8f, 0x40000000), 0x10006).response, 0x730000001);
	expect_text(caps_of(broadwell).model->inexact_instructions_name, "BDM61");
}

/* Each gives the event for each response register. */
Test(counter_models, offcore_events)
{
	static const struct {
		unsigned family, model;
		uint32_t core_type;
		uint16_t events[OFFCORE_REGISTERS];
	} cases[] = {
	        {6, 0x0f, 0, {0}},
	        {6, 0x5e, 0, {0x01b7, 0x01bb}},
	        {6, 0x5c, 0, {0x01b7, 0x02b7}},
	        {6, 0x8f, 0, {0x012a, 0x012b}},
	        {19, 1, 0, {0x012a, 0x022a, 0x042a, 0x082a}},
	        {18, 1, 0x20000005, {0x01b7, 0x02b7, 0x04b7, 0x08b7}},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_bytes(caps_of(core_of(cases[i].family, cases[i].model, cases[i].core_type))
		                     .model->offcore_events,
		             cases[i].events, sizeof(cases[i].events));
}

/* With SMT off these cores have eight counters, which their lists of events leave out. */
Test(counter_models, memory_events_stay_on_the_first_four_counters)
{
	static const unsigned models[] = {0x2a, 0x3a, 0x3c, 0x5e};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		for (uint64_t event = 0xd0; event <= 0xd2; event++)
			expect_eq(RAW(core_of(6, models[i], 0), 0x100 | event).counters, 0xf);
		expect_eq(RAW(core_of(6, models[i], 0), 0x00c4).counters, 0xff);
	}
}

Test(counter_models, later_rules)
{
	const struct counter_caps cove = caps_of(golden_cove), old = caps_of(haswell);
	struct part zen6 = zen4;
	struct counter_event event;

	expect_eq(RAW(golden_cove, 0x05a3).counters, 0xf);
	expect_eq(RAW(golden_cove, 0x0ca3).counters, 0xf);
	expect_eq(RAW(golden_cove, 0x04a3).counters, 0xff);
	expect_eq(RAW(golden_cove, 0x01cd).counters, 0xfe);
	expect_eq(RAW(skymont, 0x05d0).counters, 0x3);
	cr_expect(counter_event_raw(&cove, 0x01c6, 0x11, &event, &error) && event.frontend);
	cr_expect(!counter_event_raw(&old, 0x01c6, 0x11, &event, &error));
	zen6.signature = 0xb50f00;
	expect_eq(CACHE(zen4, 0x10001).config, 0x10000188e);
	expect_eq(CACHE(zen6, 0x10001).counters, 0);
}

static bool fits_by_search(const struct placement *events, size_t count, uint64_t free)
{
	for (unsigned counter = 0; count && counter < 6; counter++) {
		const uint64_t needed = (events->paired ? 3 : 1) << counter;

		if ((events->counters & BIT(counter)) && (free & needed) == needed &&
		    fits_by_search(events + 1, count - 1, free & ~needed))
			return true;
	}
	return count == 0;
}

Test(counter_placement, agrees_with_exhaustive_search)
{
	uint64_t seed = 4;
	unsigned fitted = 0;

	for (unsigned round = 0; round < 20000; round++) {
		struct placement events[6];
		const size_t count = 1 + random_below(&seed, ARRAY_SIZE(events));
		uint64_t free = MASK(5, 0) & ~BIT(random_below(&seed, 12));

		for (size_t i = 0; i < count; i++)
			events[i] = (struct placement){.counters = random_below(&seed, 64),
			                               .paired = random_below(&seed, 8) == 0};

		const bool fits = counters_place(events, count, free);

		assert_eq(fits, fits_by_search(events, count, free));
		fitted += fits;
		for (size_t i = 0; fits && i < count; i++) {
			const uint64_t taken = (events[i].paired ? 3 : 1) << events[i].chosen;

			cr_assert((events[i].counters & BIT(events[i].chosen)));
			assert_eq((free & taken), taken);
			free &= ~taken;
		}
	}
	expect_that(fitted, >, 5000);
	expect_that(fitted, <, 18000);
}
