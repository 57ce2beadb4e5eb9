/* Each model's uncore registers. Most of these models have no profile in the simulator. */
#include <glib.h>

#include "tests/unit/expect.h"
#include "tests/unit/uncore_cpus.h"

static void add_if(GString *text, const char *name, uint64_t value)
{
	if (value)
		g_string_append_printf(text, " %s=%lx", name, value);
}

/* "NAME BOXESxCOUNTERS WIDTH FIRST-SELECT/FIRST-COUNT LAST-SELECT/LAST-COUNT", and the rest by
 * name. */
static char *describe(const struct uncore_bank *bank)
{
	static const char *const meanings[] = {"clocks", "lookups", "misses",
	                                       "reads",  "writes",  "transfers"};
	const struct uncore_type *type = bank->type;
	const struct uncore_box first = uncore_box_of(bank, 0),
	                        last = uncore_box_of(bank, bank->boxes - 1);
	GString *text = g_string_new("");

	g_string_printf(text, "%s %ux%u %u %x/%x %x/%x", type->name, bank->boxes, bank->counters,
	                type->width, uncore_select_msr(&first, 0), uncore_count_msr(&first, 0),
	                uncore_select_msr(&last, last.counters - 1),
	                uncore_count_msr(&last, last.counters - 1));
	add_if(text, "enable", type->enable);
	add_if(text, "global", type->global_msr);
	add_if(text, "reset", type->box_reset);
	add_if(text, "freeze", type->box_freeze);
	add_if(text, "channels", type->channels);
	if (type->least_width)
		g_string_append_printf(text, " least=%u", type->least_width);
	for (unsigned i = 0; i < type->filters; i++)
		add_if(text, "filter", first.base + type->filter_at + i);
	for (size_t i = 0; i < ARRAY_SIZE(type->first_counter_events); i++)
		add_if(text, "first", type->first_counter_events[i]);
	for (size_t i = 0; i < UNCORE_MEANINGS; i++)
		if (type->events[i].exists)
			g_string_append_printf(text, " %s=%lx", meanings[i],
			                       type->events[i].config);
	for (const struct event_format *term = type->formats; term->name; term++)
		g_string_append_printf(text, " %s%s%lx", term->name, term->in_config1 ? "::" : ":",
		                       term->mask);
	return g_string_free(text, false);
}

static void expect_banks(struct uncore_caps caps, const char *const banks[UNCORE_MAX_BANKS])
{
	for (unsigned i = 0; i < UNCORE_MAX_BANKS; i++) {
		g_autofree char *text = i < caps.count ? describe(&caps.banks[i]) : g_strdup("");

		expect_text(text, banks[i] ?: "");
	}
}

#define EXPECT_BANKS(caps, ...) \
	expect_banks(caps, (const char *const[UNCORE_MAX_BANKS]){__VA_ARGS__})

#define EN " enable=400000"
#define TERMS(umask) " event:ff umask:" #umask " edge:40000 inv:800000"
#define CMASK_5 TERMS(ff00) " cmask:1f000000"
#define CMASK_6 TERMS(ff00) " cmask:3f000000"
#define ARB " first=80 first=83 transfers=181" CMASK_5
#define CLOCK " clocks=ff event:ff"
#define OLD_CLOCK(global) "uncore_clock 1x1 48 394/395 394/395" EN global " least=44" CLOCK
#define E01 " global=e01"

static struct uncore_caps client(unsigned model)
{
	struct part part = INTEL(model);

	part.cores = 16;

	const struct uncore_caps caps = intel(part, 0x1f);

	for (unsigned i = 0; i < caps.count; i++) {
		cr_expect(caps.banks[i].events_confirmed);
		expect_eq(caps.banks[i].type->global_enable, BIT(29));
		expect_eq(caps.banks[i].type->fixed,
		          caps.banks[i].type->events[UNCORE_CLOCKS].exists);
		expect_eq(caps.banks[i].type->naming == UNCORE_NUMBERED, caps.banks[i].boxes > 1);
	}
	return caps;
}

Test(uncore_registers, intel_clients)
{
	EXPECT_BANKS(client(0x5e),
	             "uncore_cbox 8x2 44 700/706 f71/f77" EN E01
	             " lookups=8f34 misses=8834" CMASK_5,
	             "uncore_arb 1x2 44 3b2/3b0 3b3/3b1" EN E01 ARB, OLD_CLOCK(E01));
	EXPECT_BANKS(client(0x7e), "uncore_cbox 15x2 44 700/702 771/773" EN CMASK_5,
	             "uncore_arb 1x1 44 3b3/3b1 3b3/3b1" EN ARB, OLD_CLOCK(""));
	EXPECT_BANKS(client(0x8c), "uncore_cbox 15x2 44 700/702 771/773" EN E01 CMASK_5,
	             "uncore_arb 1x2 44 3b2/3b0 3b3/3b1" EN E01 ARB, OLD_CLOCK(E01));
	EXPECT_BANKS(client(0xa7), "uncore_cbox 15x2 44 700/702 771/773" EN E01 CMASK_5,
	             "uncore_arb 1x1 44 3b3/3b1 3b3/3b1" EN E01 ARB, OLD_CLOCK(E01));
	EXPECT_BANKS(client(0x97),
	             "uncore_cbox 15x2 44 2000/2002 2071/2073" EN " global=2ff0" CMASK_6,
	             "uncore_arb 2x2 44 2fd0/2fd2 2fd9/2fdb" EN " global=2ff0" ARB,
	             "uncore_clock 1x1 48 2fde/2fdf 2fde/2fdf" EN " global=2ff0 least=44" CLOCK);
}

#define COMPUTE_TILE EN " global=240e"
#define SOC_TILE EN " global=200e"
#define TILE_ARB "uncore_arb 2x2 48 2412/2418 2423/2429" COMPUTE_TILE " first=80 first=85" CMASK_6

Test(uncore_registers, intel_clients_with_tiles)
{
	EXPECT_BANKS(client(0xaa), "uncore_cbox 15x2 48 2442/2448 2523/2529" COMPUTE_TILE CMASK_6,
	             TILE_ARB, "uncore_cncu 1x1 48 2402/2408 2402/2408" COMPUTE_TILE CLOCK,
	             "uncore_hac_cbox 2x2 48 2042/2048 2053/2059" SOC_TILE CMASK_6,
	             "uncore_hac_arb 2x2 48 2012/2018 2023/2029" SOC_TILE " transfers=181" CMASK_6,
	             "uncore_sncu 1x1 48 2002/2008 2002/2008" SOC_TILE CLOCK);
	EXPECT_BANKS(client(0xbd), "uncore_cbox 4x2 48 2442/2448 2473/2479" COMPUTE_TILE CMASK_6,
	             TILE_ARB);
}

#define CHA_EVENTS(clocks) " first=11 first=36 clocks=" #clocks " reads=350 writes=c50"

Test(uncore_registers, intel_servers)
{
	EXPECT_BANKS(
	        intel(INTEL(0x55), UINT64_MAX),
	        "uncore_cha 28x4 48 e01/e08 fb4/fbb" EN
	        " reset=3 freeze=100 filter=e05 filter=e06" CHA_EVENTS(0) TERMS(
	                ff00) " tid_en:80000 thresh:ff000000 filter_tid::1ff filter_state::7fe0000"
	                      " filter_rem::100000000 filter_loc::200000000 "
	                      "filter_all_op::800000000 filter_nm::1000000000"
	                      " filter_not_nm::2000000000 filter_opc0::7fe0000000000 "
	                      "filter_opc1::1ff8000000000000"
	                      " filter_nc::4000000000000000 filter_isoc::8000000000000000");
	EXPECT_BANKS(intel(INTEL(0x6a), UINT64_MAX),
	             "uncore_cha 40x4 48 e01/e08 baa/bb1" EN
	             " reset=3 freeze=100 filter=e05" CHA_EVENTS(0) TERMS(
	                     3ffffff0000ff00) " tid_en:80000 thresh:ff000000 filter_tid::3ff");
	EXPECT_BANKS(intel(INTEL(0x8f), 100),
	             "uncore_cha 64x4 48 2002/2008 23f5/23fb reset=300 freeze=1 least=40 "
	             "filter=200e" CHA_EVENTS(1) TERMS(
	                     ffffffff0000ff00) " tid_en:10000 thresh:ff000000 filter_tid::3ff");
}

Test(uncore_registers, what_gives_the_number_of_slices)
{
	static const struct {
		unsigned model;
		struct slice_register is;
	} cases[] = {
	        {0x5e, {.msr = 0x396, .mask = 0xf}},
	        {0xaa, {.msr = 0x396, .mask = 0xf, .may_read_0 = true}},
	        {0x55, {.pci_id = 0x20838086, .pci_offset = 0x9c, .mask = 0xfffffff}},
	        {0x6a, {.pci_id = 0x345b8086, .pci_offset = 0x9c, .mask = UINT64_MAX}},
	        {0x8f, {.msr = 0x2ffe, .mask = 0xffffffff, .may_read_0 = true}},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct slice_register *got =
		        intel_slice_register(&(struct cpuid_source){query, &INTEL(cases[i].model)});

		expect_eq(got->msr, cases[i].is.msr);
		expect_eq(got->pci_id, cases[i].is.pci_id);
		expect_eq(got->pci_offset, cases[i].is.pci_offset);
		expect_eq(got->mask, cases[i].is.mask);
		expect_eq(got->may_read_0, cases[i].is.may_read_0);
	}
}

#define FABRIC_4 " 1x4 48 c0010240/c0010241 c0010246/c0010247" EN
#define DF_V1 " transfers=3807 event:1800000f000000ff umask:ff00"
#define DF_V2 " event:3f000000ff umask:f00ff00"
#define L3                                                     \
	"amd_l3 1x6 48 c0010230/c0010231 c001023a/c001023b" EN \
	" lookups=ff04 misses=104 event:ff umask:ff00"
#define L3_17H L3 " slicemask:f000000000000 threadmask:ff00000000000000"
#define L3_19H                                                                      \
	L3 " coreid:1c0000000000 enallslices:400000000000 enallcores:800000000000 " \
	   "sliceid:7000000000000"                                                  \
	   " threadmask:300000000000000"

Test(uncore_registers, amd)
{
	EXPECT_BANKS(amd(AMD(.family = 0x16)), "amd_nb" FABRIC_4 " event:f000000ff umask:ff00",
	             "amd_l2 1x4 48 c0010230/c0010231 c0010236/c0010237" EN
	             " event:f000000ff umask:ff00");
	EXPECT_BANKS(amd(AMD(.family = 0x17, .model = 1)), "amd_df" FABRIC_4 " channels=2" DF_V1,
	             L3_17H);
	EXPECT_BANKS(amd(AMD(.family = 0x17, .model = 0x31)), "amd_df" FABRIC_4 " channels=8" DF_V1,
	             L3_17H);
	EXPECT_BANKS(amd(AMD(.family = 0x1a, .fabric = 4)), "amd_df" FABRIC_4 DF_V2, L3_19H);
	EXPECT_BANKS(amd(ZEN4(0x7, 0x109)),
	             "amd_df 1x16 48 c0010240/c0010241 c001025e/c001025f" EN
	             " channels=c reads=700fe1f writes=700ff1f" DF_V2,
	             L3_19H,
	             "amd_umc 3x3 48 c0010800/c0010801 c0010810/c0010811 enable=80000000 "
	             "channels=1 clocks=0"
	             " reads=10a writes=20a event:ff rdwrmask:300");
}
