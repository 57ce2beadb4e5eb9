#include <stdio.h>
#include <string.h>

#include "lib/random.h"
#include "pmu/uncore/pure/event.h"
#include "pmu/uncore/pure/map.h"
#include "tests/unit/expect.h"
#include "tests/unit/uncore_cpus.h"

static void expect_box(struct uncore_caps caps, unsigned bank, unsigned index, unsigned counter,
                       uint32_t select, uint32_t count)
{
	assert_that(bank, <, caps.count);
	assert_that(index, <, caps.banks[bank].boxes);
	const struct uncore_box box = uncore_box_of(&caps.banks[bank], index);

	expect_eq(box.counters, counter + 1, "the last counter at %#x", select);
	expect_eq(uncore_select_msr(&box, counter), select, "select %#x", select);
	expect_eq(uncore_count_msr(&box, counter), count, "counter %#x", count);
}

static struct error error;

/* The select that the event runs with, or 0 if it is refused. */
static uint64_t select_of(const struct uncore_type *type, const char *text)
{
	static struct event_list list;
	struct uncore_setting setting;
	struct event_attr attr;

	cr_assert(event_list_parse(&list, text, &error), "%s", error.text);
	if (!event_spec_resolve(list.specs, FIRST_PMU_ID, type->formats, &attr, &error) ||
	    !uncore_encode(type, &attr, &setting, &error))
		return 0;
	return setting.running;
}

Test(uncore, amd_rdpmc_indexes)
{
	const struct uncore_caps zen2 = amd(AMD(.family = 0x17, .model = 0x31));

	expect_eq(uncore_rdpmc_index(zen2.banks[0].type, 3), 9);
	expect_eq(uncore_rdpmc_index(zen2.banks[0].type, 4), 16);
	expect_eq(uncore_rdpmc_index(zen2.banks[1].type, 5), 15);
}

Test(uncore, amd_needs_topology_extensions)
{
	struct part part = ZEN4(0x3, 8);

	part.features &= ~BIT(22);
	cr_expect(amd(part).absent);
	cr_expect(!amd(part).count);
	part.guest = true;
	expect_part(amd(part).absent, "hypervisor");
}

Test(uncore, a_umc_is_placed_by_its_rank_in_the_mask)
{
	expect_box(amd(ZEN4(0x212, 12)), 2, 0, 3, 0xc0010806, 0xc0010807);
	expect_box(amd(ZEN4(0x212, 12)), 2, 2, 3, 0xc0010816, 0xc0010817);
	expect_box(amd(ZEN4(0x3, 10)), 2, 1, 4, 0xc0010812, 0xc0010813);
	/* 64 counters would read as 0 through Zen 4's 6-bit field. */
	expect_box(amd(ZEN4(0xffff, 64)), 2, 15, 3, 0xc001087e, 0xc001087f);
	expect_eq(amd(ZEN4(0, 48)).count, 2);
	expect_eq(amd(ZEN4(0xfff, 4)).count, 2);
}

Test(uncore, amd_selects)
{
	const struct uncore_caps zen2 = amd(AMD(.family = 0x17, .model = 0x31)),
	                         zen4 = amd(ZEN4(1, 4));

	expect_eq(select_of(zen2.banks[1].type, "p/event=4,umask=1/"), 0xff0f000000400104);
	expect_eq(select_of(zen2.banks[1].type, "p/event=4,slicemask=2/"), 0xff02000000400004);
	expect_eq(select_of(zen4.banks[1].type, "p/event=4,umask=1/"), 0x0300c00000400104);
	expect_eq(select_of(zen4.banks[1].type, "p/event=0xac,umask=0x3f,sliceid=3/"),
	          0x0303c00000403fac);
	expect_eq(select_of(zen4.banks[1].type, "p/event=4,threadmask=1,coreid=2/"),
	          0x0100080000400004);
	expect_eq(select_of(zen2.banks[0].type, "p/event=0x1c7,umask=0x38/"), 0x1004038c7);
	expect_eq(select_of(zen4.banks[0].type, "p/event=0x2df,umask=0x7fe/"), 0x20740fedf);
	expect_eq(select_of(zen4.banks[2].type, "p/event=0xa,rdwrmask=1/"), 0x8000010a);
	expect_eq(select_of(zen4.banks[2].type, "p/config=0x8000010a/"), 0x8000010a);
	expect_eq(uncore_known_config(zen2.banks[0].type, UNCORE_TRANSFERS, 7), 0x1000038c7);
	expect_eq(uncore_known_config(zen4.banks[0].type, UNCORE_READS, 11), 0x20700fedf);
}

Test(uncore, refusals_name_the_cause)
{
	const struct uncore_type *umc = amd(ZEN4(1, 4)).banks[2].type;
	static const char *const cases[][2] = {
	        {"p/event=0xa,period=100/", "no period"},
	        {"p/event=0xa/u", "no u or k"},
	        {"p/config=0x40000a/", "0x400000"},
	        {"p/config1=1/", "in config1"},
	        {"p/umask=1/", "rdwrmask"},
	        {"p/event=0x100/", "8 bits"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect_eq(select_of(umc, cases[i][0]), 0, "%s", cases[i][0]);
		expect_part(error.text, cases[i][1]);
	}
}

Test(uncore, intel_clients)
{
	struct part comet_lake = INTEL(0xa5);

	comet_lake.cores = 10;
	expect_eq(intel(INTEL(0x5e), 5).banks[0].boxes, 4, "graphics is no slice");
	expect_eq(intel(comet_lake, 11).banks[0].boxes, 8);
	expect_box(intel(comet_lake, 11), 0, 6, 1, 0x761, 0x767);
	expect_eq(select_of(intel(INTEL(0x97), 10).banks[2].type, "p/event=0xff/"), BIT(22));
	expect_eq(select_of(intel(INTEL(0x97), 10).banks[2].type, "p/event=1/"), 0);
}

Test(uncore, umc_events_are_doubted_where_no_document_covers_them)
{
	struct part phoenix = ZEN4(0x3, 8);

	phoenix.model = 0x74;
	cr_expect(amd(ZEN4(0xfff, 48)).banks[2].events_confirmed);
	cr_expect(!amd(ZEN4(0xfff, 32)).banks[2].events_confirmed);
	cr_expect(!amd(phoenix).banks[2].events_confirmed);
	cr_expect(!amd(phoenix).banks[0].events_confirmed);
	for (unsigned family = 0x16; family <= 0x1b; family++) {
		struct part part = AMD(.family = family);

		if (family == 0x18)
			part.vendor = "HygonGenuine";
		expect_eq(amd(part).banks[1].events_confirmed,
		          family == 0x17 || family == 0x19 || family == 0x1a);
	}
}

Test(uncore, intel_servers)
{
	const struct uncore_caps ice_lake = intel(INTEL(0x6a), MASK(39, 0));

	expect_eq(intel(INTEL(0x55), 0xf0000f0f).banks[0].boxes, 8);
	expect_box(intel(INTEL(0x55), MASK(27, 0)), 0, 27, 3, 0xfb4, 0xfbb);
	expect_box(ice_lake, 0, 17, 3, 0xef2, 0xef9);
	expect_box(ice_lake, 0, 18, 3, 0xf0e, 0xf15);
	expect_box(ice_lake, 0, 33, 3, 0xfe0, 0xfe7);
	expect_box(ice_lake, 0, 39, 3, 0xbaa, 0xbb1);
	expect_box(intel(INTEL(0x8f), 60), 0, 59, 3, 0x23b5, 0x23bb);
	expect_eq(select_of(ice_lake.banks[0].type, "p/event=0x35,umask=0xc817fe01/"),
	          0xc817fe00400135);
	expect_eq(select_of(intel(INTEL(0x8f), 60).banks[0].type, "p/event=0x50,umask=3/"), 0x350);
}

Test(uncore, each_die_of_cascade_lake_ap_is_a_domain)
{
	struct part part = INTEL(0x55);
	const struct uncore_type *cha = intel(part, 1).banks[0].type;

	part.apic_id = 0xc2;

	struct topology place = topology_from_cpuid(&(struct cpuid_source){query, &part});

	expect_eq(place.package, 1);
	expect_eq(uncore_domain(cha, &place), 3);
	part.model = 0x8f;
	place = topology_from_cpuid(&(struct cpuid_source){query, &part});
	expect_eq(uncore_domain(cha, &place), 1);
}

Test(uncore, intel_is_never_guessed)
{
	struct part guest = INTEL(0x5e);

	guest.guest = true;
	cr_expect(intel(guest, 5).absent);
	cr_expect(!intel(guest, 5).count);
	cr_expect(intel(INTEL(0xfe), 5).absent);
	cr_expect(!intel(INTEL(0xfe), 5).count);
	cr_expect_null(intel_slice_register(&(struct cpuid_source){query, &INTEL(0x3c)}));
	expect_part(intel(INTEL(0xcf), 0).absent, "number of CHAs");
}

Test(uncore, counter_0_is_kept_for_the_events_that_need_it)
{
	const struct uncore_type *cha = intel(INTEL(0x8f), 4).banks[0].type;
	struct uncore_setting occupancy, queued, reads;

	cr_assert(uncore_encode(cha, &(struct event_attr){.config = 0x36}, &occupancy, &error));
	cr_assert(uncore_encode(cha, &(struct event_attr){.config = 0x350}, &reads, &error));
	cr_assert(uncore_encode(cha, &(struct event_attr){.config = 0x111}, &queued, &error));
	expect_eq(uncore_place(cha, &queued, 0xf), 0);
	expect_eq(uncore_place(cha, &reads, 0xf), 1);
	expect_eq(uncore_place(cha, &reads, 0x1), 0);
	expect_eq(uncore_place(cha, &occupancy, 0xf), 0);
	expect_eq(uncore_place(cha, &occupancy, 0xe), UNCORE_MAX_COUNTERS);
	expect_eq(reads.stopped, 0, "with no enable bit, only 0 stops it");
}

Test(uncore, wrap_and_saturation)
{
	const struct uncore_caps zen4 = amd(ZEN4(1, 4));
	const struct uncore_type *l3 = zen4.banks[1].type, *umc = zen4.banks[2].type;
	const struct uncore_step half = uncore_step(umc, 0x7ffffffffff0, 0x800000000010);
	const struct uncore_step full = uncore_step(umc, BIT(48) - 1000, MASK(48, 0));

	expect_eq(uncore_step(l3, 0xfffffffffff0, 0x10).events, 0x20);
	expect_eq(uncore_step(l3, 1, BIT(47) + 2).events, BIT(47) + 1);
	cr_expect(!uncore_step(l3, 1, BIT(47)).rewind);
	cr_expect(!uncore_step(umc, 1, BIT(47) - 1).rewind);
	expect_eq(half.events, 0x20);
	cr_expect(half.rewind);
	cr_expect(!half.lower_bound);
	expect_eq(full.events, 999);
	cr_expect(full.rewind);
	cr_expect(full.lower_bound);
}

Test(uncore, totals_outgrow_any_counter)
{
	const struct uncore_type *types[] = {amd(ZEN4(1, 4)).banks[1].type,
	                                     amd(ZEN4(1, 4)).banks[2].type,
	                                     intel(INTEL(0x5e), 5).banks[0].type};
	uint64_t seed = 48;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		const unsigned width = types[i]->width;
		uint64_t counter = 0, truth = 0, total = 0;

		for (int poll = 0; poll < 10000; poll++) {
			const uint64_t events =
			        random_below(&seed, BIT(width - types[i]->saturates));
			const uint64_t now = (counter + events) & MASK(width - 1, 0);
			const struct uncore_step step = uncore_step(types[i], counter, now);

			cr_assert(!types[i]->saturates || counter + events == now);
			truth += events;
			total += step.events;
			counter = step.rewind ? 0 : now;
		}
		expect_eq(total, truth);
		cr_expect(total >> width);
	}
}

static void describe(const struct uncore_layout *layout, void *text)
{
	char cpumask[32], cpus[32];

	sprintf(strchr(text, 0), "%s %x %u %s %s; ", layout->name, layout->box.base & 0xfff,
	        layout->channel, cpuset_format(&layout->cpumask, cpumask, sizeof(cpumask)),
	        cpuset_format(&layout->cpus, cpus, sizeof(cpus)));
}

/* One socket has both nodes, and the boot CPU is in the higher. CPU 3 is offline. */
Test(uncore, umcs_are_numbered_by_node_and_then_rank)
{
	const struct uncore_cpu cpus[] = {
	        {{.node = 5, .l3 = 16}, amd(ZEN4(0x3, 8))},
	        {{.node = 2, .l3 = 0}, amd(ZEN4(0x212, 12))},
	        {{.node = 5, .l3 = 16}, amd(ZEN4(0x3, 8))},
	        {{0}},
	        {{.node = 2, .l3 = 8}, amd(ZEN4(0x212, 12))},
	};
	char text[512] = "";

	uncore_map(cpus, ARRAY_SIZE(cpus), describe, text);
	expect_text(text, "amd_df 240 0 0-1 0-2,4; amd_l3 230 0 0-1,4 0-2,4; "
	                  "amd_umc_0 800 1 1 1,4; amd_umc_1 808 4 1 1,4; amd_umc_2 810 9 1 1,4; "
	                  "amd_umc_3 800 0 0 0,2; amd_umc_4 808 1 0 0,2; ");
}

Test(uncore, a_box_that_one_socket_lacks_is_the_others_alone)
{
	const struct uncore_cpu cpus[] = {{{.node = 0}, intel(INTEL(0x8f), 1)},
	                                  {{.node = 1}, intel(INTEL(0x8f), 2)}};
	char text[128] = "";

	uncore_map(cpus, ARRAY_SIZE(cpus), describe, text);
	expect_text(text, "uncore_cha_0 0 0 0-1 0-1; uncore_cha_1 10 0 1 1; ");
}

static void keep_counters(const struct uncore_layout *layout, void *counters)
{
	if (strcmp(layout->name, "amd_df") == 0)
		*(unsigned *)counters = layout->box.counters;
}

Test(uncore, where_nodes_differ_the_fewest_counters_hold)
{
	const struct uncore_cpu cpus[] = {
	        {{.node = 0}, amd(AMD(.family = 0x19, .model = 0x11, .fabric = 16))},
	        {{.node = 1}, amd(AMD(.family = 0x19, .model = 0x11, .fabric = 4))},
	        {{.node = 2}, amd(AMD(.family = 0x19, .model = 0x11, .fabric = 8))}};
	unsigned counters = 0;

	uncore_map(cpus, ARRAY_SIZE(cpus), keep_counters, &counters);
	expect_eq(counters, 4);
}
