/* What each core's PEBS can do, and the events and counters that it is given. */
#include "pmu/pebs/pure/event.h"
#include "tests/unit/expect.h"
#include "tests/unit/part.h"

#define DTES64 BIT(2)
#define PDCM BIT(15)
#define DS BIT(21)
#define FIXED(bits) ((uint64_t)(bits) << 32)

struct core {
	unsigned model;
	uint32_t type;
	unsigned general;
	uint64_t capabilities;
};

static const struct core merom = {0x0f, 0, 2, 0x82}, penryn = {0x17, 0, 2, 0x10c2},
                         bonnell = {0x1c, 0x20000000, 2, 0xc1},
                         silvermont = {0x37, 0x20000000, 2, 0x32c1}, nehalem = {0x1a, 0, 4, 0x11c3},
                         sandy_bridge = {0x2a, 0, 8, 0x31c3}, ivy_bridge = {0x3a, 0, 8, 0x31c3},
                         haswell = {0x3c, 0, 8, 0x32c4}, skylake = {0x5e, 0, 8, 0x33c5},
                         goldmont = {0x5c, 0x20000000, 4, 0x33c6},
                         goldmont_plus = {0x7a, 0x20000000, 4, 0x33c7},
                         tremont = {0x96, 0x20000000, 4, 0x174c7}, ice_lake = {0x7e, 0, 8, 0xf4c5},
                         ice_lake_guest = {0x6a, 0, 8, 0x2400}, golden_cove = {0x8f, 0, 8, 0xf4ff},
                         gracemont = {0x97, CORE_TYPE_GRACEMONT, 6, 0x174ff},
                         crestmont = {0xaa, CORE_TYPE_CRESTMONT, 8, 0x374ff},
                         lion_cove = {0xbd, CORE_TYPE_LION_COVE, 10, 0x2f6ff},
                         cougar_cove = {0xcc, CORE_TYPE_COUGAR_COVE, 10, 0x2ffff};

static struct part part_of(struct core core)
{
	struct part part = core_of(6, core.model, core.type);

	part.leaf_1_ecx = DTES64 | PDCM;
	part.leaf_1_edx = DS;
	part.leaf_a = (struct cpuid_regs){0x08300006 | core.general << 8, 0, 0x1f, 0x604};
	return part;
}

static struct pebs_caps pebs_of(struct part part, struct pebs_msrs msrs)
{
	const struct counter_caps counters = caps_of(part);

	return pebs_caps_from_machine(&(struct cpuid_source){query, &part}, &counters, msrs);
}

static struct pebs_caps pebs_on(struct core core)
{
	return pebs_of(part_of(core), (struct pebs_msrs){core.capabilities});
}

Test(pebs_caps, counters_and_features_of_each_core)
{
	const struct {
		struct core core;
		uint64_t counters, least_skid;
		const char *features;
	} cases[] = {
	        {penryn, 1, 0, "registers"},
	        {bonnell, 1, 0, "registers"},
	        {silvermont, 1, 0, "eventing-ip,registers"},
	        {nehalem, 0xf, 0, "registers,load-latency"},
	        {sandy_bridge, 0xf, 0, "registers,least-skid,load-latency,stores"},
	        {ivy_bridge, 0xf, 0, "registers,least-skid,load-latency,stores"},
	        {haswell, 0xf, 0, "eventing-ip,registers,least-skid,load-latency,stores"},
	        {goldmont, 1, 1, "eventing-ip,tsc,registers,least-skid,stores"},
	        {goldmont_plus, FIXED(0xf) | 0xf, 1, "eventing-ip,tsc,registers,least-skid,stores"},
	        {tremont, FIXED(0xf) | 0xf, FIXED(1) | 1, "registers,adaptive,least-skid,stores"},
	        {ice_lake, FIXED(0xf) | 0xff, FIXED(1),
	         "registers,adaptive,least-skid,load-latency,stores"},
	        {ice_lake_guest, 0xff, 0, "eventing-ip,tsc,load-latency,stores"},
	        {golden_cove, FIXED(0xf) | 0xff, FIXED(1) | 1, "stores"},
	        {gracemont, FIXED(0xf) | 0x3f, FIXED(1) | 1, "stores"},
	        {crestmont, FIXED(0xf) | 0xff, FIXED(1) | 3, "stores,retire-latency"},
	        {lion_cove, FIXED(0x1f) | 0x3ff, FIXED(1) | 1, "stores,retire-latency"},
	        {{0xbd, CORE_TYPE_LION_COVE, 10, 0xf4ff},
	         FIXED(0xf) | 0xff,
	         FIXED(1) | 1,
	         "stores"},
	        {{0xbd, CORE_TYPE_LION_COVE, 10, 0xf5ff},
	         FIXED(0x1f) | 0x3ff,
	         FIXED(1) | 1,
	         "stores"},
	        {{0xfe, 0, 8, 0xf4ff}, FIXED(0xf) | 0xff, 0, "eventing-ip,tsc,registers,adaptive"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pebs_caps caps = pebs_on(cases[i].core);
		const struct name_list names = pebs_feature_names(&caps);
		const size_t extra = strlen(names.text) - strlen(cases[i].features);

		cr_assert(!caps.absent, "case %zu: %s", i, caps.absent);
		expect_eq(caps.counters, cases[i].counters, "case %zu", i);
		expect_eq(caps.least_skid, cases[i].least_skid, "case %zu", i);
		expect_eq(caps.model->has_latency_enable, caps.model->loads && caps.format < 4,
		          "case %zu", i);
		expect_eq(caps.model->loads_record_alone, cases[i].core.model == 0x2a, "case %zu",
		          i);
		/* From format 4 a case gives only the end of the list. */
		expect_text(names.text + (caps.format >= 4 ? extra : 0), cases[i].features);
	}
}

Test(pebs_caps, architectural_pebs_is_described_by_cpuid_alone)
{
	const struct pebs_msrs msrs = {cougar_cove.capabilities & ~BIT(6), .misc_enable = 0x851089};
	struct part part = part_of(cougar_cove);

	expect_part(pebs_of(part, msrs).absent, "does not describe");
	part.leaf_23[0].eax = BIT(4);
	expect_part(pebs_of(part, msrs).absent, "does not describe");
	part.leaf_23[0].eax = BIT(4) | BIT(5);
	part.leaf_23[4].ebx = 0x60060378;
	part.leaf_23[5] = (struct cpuid_regs){0x3ff, 3, 0xf, 1};

	const struct pebs_caps caps = pebs_of(part, msrs);

	expect_eq(caps.counters, FIXED(0xf) | 0x3ff);
	expect_eq(caps.least_skid, FIXED(1) | 3);
	expect_eq(caps.groups, 0xf);
	cr_expect(caps.is_trap);
	expect_part(pebs_feature_names(&caps).text,
	            "architectural,eventing-ip,tsc,registers,adaptive");
	part.leaf_23[4].ebx = 0;
	expect_eq(pebs_of(part, msrs).groups, 0);
	cr_expect(!pebs_of(part, msrs).has_registers);
}

Test(pebs_caps, each_reason_for_having_none)
{
	const struct pebs_msrs msrs = {skylake.capabilities};
	struct part part = part_of(skylake);

	expect_part(pebs_on(merom).absent, "AJ67");
	expect_part(pebs_on((struct core){0x5e, 0, 4, 0x37c5}).absent, "format that is not known");
	expect_part(pebs_on((struct core){0xfe, 0, 4, 0x33c5}).absent, "which events");
	expect_part(pebs_of(part, (struct pebs_msrs){skylake.capabilities, BIT(12)}).absent,
	            "bit 12");
	part.leaf_1_edx = 0;
	expect_part(pebs_of(part, msrs).absent, "lacks DS");
	part = part_of(skylake);
	part.leaf_1_ecx = PDCM | HYPERVISOR;
	expect_part(pebs_of(part, msrs).absent, "hypervisor");
	part.leaf_1_ecx = DTES64;
	expect_part(pebs_of(part, msrs).absent, "IA32_PERF_CAPABILITIES");
	part = part_of(skylake);
	part.leaf_a.eax = 0x07300401;
	expect_part(pebs_of(part, msrs).absent, "version 2");
	part.amd = true;
	expect_part(pebs_of(part, msrs).absent, "only Intel");
}

Test(pebs_caps, sandy_bridge_needs_new_microcode)
{
	static const unsigned least[][3] = {
	        {0x2a, 7, 0x28}, {0x2d, 6, 0x618}, {0x2d, 7, 0x70c}, {0x3a, 9, 1}};

	for (size_t i = 0; i < ARRAY_SIZE(least); i++) {
		struct part part = part_of((struct core){least[i][0], 0, 4});
		const uint64_t older = least[i][2] - 1;

		part.signature |= least[i][1];
		cr_expect(!pebs_of(part, (struct pebs_msrs){0x31c3, 0, older + 1}).absent);
		expect_eq(!pebs_of(part, (struct pebs_msrs){0x31c3, 0, older}).absent, !older);
	}
}

static struct error error;

/* A refusal gives an event with no counters. */
static struct pebs_event encode(struct core core, struct event_attr attr)
{
	const struct counter_caps counters = caps_of(part_of(core));
	const struct pebs_caps caps = pebs_on(core);
	struct pebs_event event;

	return pebs_event_encode(&caps, &counters, &attr,
	                         &(struct event_route){.config = attr.config}, &event, &error)
	               ? event
	               : (struct pebs_event){0};
}

#define P(code, level, ...)                                          \
	{                                                            \
		.config = (code), .precise_ip = (level), __VA_ARGS__ \
	}
#define LOADS(...)                                    \
	{                                             \
		.alias = ALIAS_MEM_LOADS, __VA_ARGS__ \
	}
#define STORES                            \
	{                                 \
		.alias = ALIAS_MEM_STORES \
	}
#define EVERY_CYCLE 0x10800000 /* inv, cmask=16 */

Test(pebs_event, what_each_core_records_and_where)
{
	const struct {
		struct core core;
		struct event_attr attr;
		uint64_t config, counters;
		enum pebs_memory memory;
	} cases[] = {
	        {penryn, P(0x3c, 1), EVERY_CYCLE | 0xc0, 1},
	        {penryn, P(0xfec1, 1), 0xfec1, 1},
	        {penryn, P(0xc5, 1), 0xc5, 1},
	        {penryn, P(0x1fc7, 1), 0x1fc7, 1},
	        {penryn, P(0x01cb, 1), 0x01cb, 1},
	        {nehalem, P(0x3c, 1), EVERY_CYCLE | 0xc0, 0xf},
	        {nehalem, P(0xc4, 1), 0x04c4, 0xf},
	        {nehalem, LOADS(), 0x100b, 0xf, MEMORY_LOAD_LATENCY},
	        {sandy_bridge, P(0x3c, 1), EVERY_CYCLE | 0x01c2, 0xf},
	        {sandy_bridge, P(0x81d0, 1), 0x81d0, 0xf},
	        {sandy_bridge, LOADS(), 0x01cd, 8, MEMORY_LOAD_LATENCY},
	        {sandy_bridge, STORES, 0x02cd, 8, MEMORY_STORE_PRECISE},
	        {haswell, P(0x3c, 2), EVERY_CYCLE | 0x01c2, 0xf},
	        {haswell, P(0x3c, 3), EVERY_CYCLE | 0x01c0, 2},
	        {haswell, P(0xc0, 3), 0x01c0, 2},
	        {haswell, P(0xc5, 2), 0x04c5, 0xf},
	        {haswell, P(0x81d0, 2), 0x81d0, 0xf, MEMORY_LOAD_ADDRESS},
	        {haswell, P(0x83d0, 2), 0x83d0, 0xf, MEMORY_LOAD_ADDRESS},
	        {haswell, P(0x42d0, 2), 0x42d0, 0xf, MEMORY_STORE_ADDRESS},
	        {haswell, P(0x02d3, 2), 0x02d3, 0xf, MEMORY_LOAD_ADDRESS},
	        {haswell, STORES, 0x82d0, 0xf, MEMORY_STORE_L1},
	        {skylake, P(0x3c, 2), EVERY_CYCLE | 0xc0, 0xf},
	        {skylake, P(0x04d4, 2), 0x04d4, 0xf},
	        {goldmont, P(0x3c, 3), 0x3c, 1},
	        {goldmont, STORES, 0x82d0, 1, MEMORY_STORE_ADDRESS},
	        {goldmont, P(0x01d1, 2), 0x01d1, 1, MEMORY_LOAD_ADDRESS},
	        {ice_lake, P(0xc0, 3, .period = 2), 0xc0, FIXED(1)},
	        {ice_lake, P(0x010000c4, 2), 0x010000c4, 0xff},
	        {ice_lake_guest, P(0x81d0, 2, .period = 500), 0x81d0, 0xf},
	        {golden_cove, P(0xc0, 2), 0xc0, FIXED(1) | 0xfe},
	        {golden_cove, P(0xc4, 3, .period = 128), 0xc4, 1},
	        {golden_cove, P(0xc4, 2, .period = 127), 0xc4, 0xfe},
	        {golden_cove, P(0x81d0, 2), 0x81d0, 0xf, MEMORY_LOAD_ADDRESS},
	        {golden_cove, LOADS(), 0x01cd, 0xfe, MEMORY_LOAD_LATENCY},
	        {golden_cove, STORES, 0x02cd, 1, MEMORY_STORE_LATENCY},
	        {lion_cove, P(0xc0, 3), 0xc0, FIXED(1) | 1},
	        {lion_cove, LOADS(), 0x01cd, 0x3fc, MEMORY_LOAD_LATENCY},
	        {lion_cove, STORES, 0x02cd, 3, MEMORY_STORE_LATENCY},
	        {gracemont, LOADS(), 0x05d0, 3, MEMORY_LOAD_LATENCY},
	        {crestmont, STORES, 0x06d0, 0xff, MEMORY_STORE_LATENCY},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct pebs_event event = encode(cases[i].core, cases[i].attr);
		const uint64_t usual = cases[i].memory ? 1009 : 100003;

		expect_eq(event.code.config, cases[i].config, "case %zu", i);
		expect_eq(event.code.counters, cases[i].counters, "case %zu", i);
		expect_eq(event.memory, cases[i].memory, "case %zu", i);
		expect_eq(event.period, cases[i].attr.period ?: usual, "case %zu", i);
		expect_eq(event.groups, cases[i].memory && pebs_on(cases[i].core).format >= 4,
		          "case %zu", i);
	}
}

Test(pebs_event, what_a_core_cannot_record_is_refused_with_the_reason)
{
	const struct {
		struct core core;
		struct event_attr attr;
		const char *reason;
	} cases[] = {
	        {merom, P(0xc0, 1), "AJ67"},
	        {nehalem, P(0xc0, 2), "use :p"},
	        {nehalem, STORES, "no event for stores"},
	        {goldmont, LOADS(), "no event for load latency"},
	        {haswell, P(0x412e, 1), "not one that"},
	        {haswell, P(0x0300, 1), "not one that"},
	        {haswell, P(0x010000c4, 1), "no cmask"},
	        {haswell, P(BIT(50) | 0xc4, 1), "no event-select bits"},
	        {haswell, P(0xc4, 3), "least skid"},
	        {haswell, P(0xc4, 1, .config1 = 2), "no offcore response"},
	        {haswell, LOADS(.config1 = 2), "ldlat is from 3"},
	        {haswell, LOADS(.config1 = 0x10000), "ldlat is from 3"},
	        {ice_lake_guest, STORES, "basic records only"},
	        {ice_lake_guest, P(0x01cd, 1), "basic records only"},
	        {ice_lake_guest, P(0xc4, 1, .record_groups = 2), "lacks a group"},
	        {ice_lake_guest, P(0x0300, 1), "both count and record"},
	        {golden_cove, P(0xc4, 3, .period = 127), "at least 128"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		error.text[0] = '\0';
		expect_eq(encode(cases[i].core, cases[i].attr).code.counters, 0, "case %zu", i);
		expect_part(error.text, cases[i].reason);
	}
}

Test(pebs_event, load_latency_takes_its_threshold_from_config1)
{
	const struct pebs_caps caps = pebs_on(haswell), none = pebs_on(merom);
	const struct event_attr plain = {0};

	expect_eq(encode(haswell, (struct event_attr)LOADS()).latency_threshold, 3);
	expect_eq(encode(haswell, (struct event_attr)LOADS(.config1 = 0xffff)).latency_threshold,
	          0xffff);
	expect_eq(encode(haswell, (struct event_attr)P(0x01cd, 0, .config1 = 30)).latency_threshold,
	          30);
	expect_eq(encode(haswell, (struct event_attr)STORES).latency_threshold, 0);
	expect_eq(encode(skylake, (struct event_attr)P(0x01c6, 2, .config1 = 0x11)).code.response,
	          0x11);
	cr_expect(pebs_is_wanted(&caps, &plain, &(struct event_route){.config = 0x01cd}));
	cr_expect(!pebs_is_wanted(&caps, &plain, &(struct event_route){.config = 0x02cd}));
	cr_expect(pebs_is_wanted(&none, &(struct event_attr)STORES, &(struct event_route){0}));
	cr_expect(pebs_is_wanted(&none, &(struct event_attr)LOADS(), &(struct event_route){0}));
	cr_expect(pebs_is_wanted(&none, &(struct event_attr)P(0, 1), &(struct event_route){0}));
}

Test(pebs_event, groups_as_cfg_c_takes_them)
{
	expect_eq(pebs_architectural_groups(0), 0);
	expect_eq(pebs_architectural_groups(7), BIT(62) | BIT(61) | BIT(49));
	for (uint64_t branches = 1; branches <= 32; branches++)
		expect_eq(pebs_architectural_groups(8 | (branches - 1) << 24) >> 40,
		          1U + (branches > 8) + (branches > 16));
}
