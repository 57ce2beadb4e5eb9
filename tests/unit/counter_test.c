#include "lib/random.h"
#include "pmu/counters/pure/event.h"
#include "pmu/counters/pure/placement.h"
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
	expect_eq(RAW(skymont, 0x02c2).counters, 0x40000000ff);
	expect_eq(RAW(skymont, 0x0400).counters, 0);
}

Test(counter_caps, write_width_limits_the_period)
{
	struct counter_caps caps = caps_of(haswell);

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

Test(counter_caps, amd_schemes)
{
	const struct counter_caps legacy = caps_of(k10), extended = caps_of(bulldozer);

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
	cr_expect(!CACHE(zen4, 0x206).counters);
	expect_part(error.text, "no meaning");
}

Test(counter_event, limits)
{
	expect_eq(RAW(haswell, 0x01c0).counters, 0x2);
	expect_eq(RAW(haswell, 0x01c0).min_period, 128);
	expect_eq(RAW(haswell, 0x00c4).min_period, 32);
	expect_eq(RAW(broadwell, 0x01c0).period_step, 64);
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
