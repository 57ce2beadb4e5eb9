/* The registers that PEBS enumerates, and the groups that they choose. */
#include <inttypes.h>

#include "kernel/platform.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/pebs_records.h"
#include "tests/rig/register_bits.h"

#define PERIOD 1009
#define PERIODS 8
#define INSTRUCTIONS_RETIRED 0xc0
#define EIGHT_BRANCHES (PEBS_GROUP_BRANCHES | FIELD_PUT(PEBS_BRANCHES_LESS_ONE, 7))

static void expect_holds(const char *name, uint32_t msr, uint64_t bits)
{
	const struct stored stored = stored_bits(name, msr, bits);

	expect_each_bit_stored(&stored);
}

static void expect_architectural_registers(const struct pebs_caps *caps)
{
	const uint64_t groups = pebs_architectural_groups(caps->groups | PEBS_BRANCHES_LESS_ONE);

	expect_holds("IA32_PEBS_BASE", MSR_PEBS_BASE, MASK(31, 12) | PEBS_BUFFER_ORDER);
	expect_holds("IA32_PEBS_INDEX", MSR_PEBS_INDEX, INDEX_THRESHOLD | INDEX_ENABLE);
	for_each_bit(number, caps->counters)
		expect_holds(counter_is_fixed(number) ? "IA32_PMC_FXm_CFG_C" : "IA32_PMC_GPn_CFG_C",
		             pebs_cfg_c_msr(number),
		             ARCH_BASIC | groups | pebs_snapshot_bits() | ARCH_RELOAD);
}

static void expect_debug_store_registers(const struct pebs_caps *caps)
{
	const uint64_t latency_enables = caps->model->has_latency_enable ? caps->counters << 32 : 0;
	const uint64_t snapshots = pebs_snapshot_bits() |
	                           FIELD_PUT(PEBS_SNAPSHOT_GENERAL, caps->counters) |
	                           FIELD_PUT(PEBS_SNAPSHOT_FIXED, caps->counters >> 32);

	expect_holds("IA32_DS_AREA", MSR_DS_AREA, MASK(46, 3));
	expect_holds("IA32_PEBS_ENABLE", MSR_PEBS_ENABLE, caps->counters | latency_enables);
	if (caps->groups)
		expect_holds("MSR_PEBS_DATA_CFG", MSR_PEBS_DATA_CFG,
		             caps->groups | FIELD_PUT(PEBS_BRANCHES_LESS_ONE, 31) |
		                     (pebs_snapshot_bits() ? snapshots : 0));
	if (counter_caps()->version < 4 || is_guest())
		return;
	wrmsr(MSR_PEBS_ENABLE, caps->counters);
	counter_write_select(__builtin_ctzll(caps->counters), INSTRUCTIONS_RETIRED);
	expect_that(rdmsr(MSR_INTEL_GLOBAL_IN_USE) >> 63, exactly(1),
	            "IA32_PERF_GLOBAL_INUSE.PMI_InUse, with IA32_PEBS_ENABLE set,");
}

static const char *claims_pebs(void)
{
	return pebs_caps()->registers_fault && platform_owes_its_pmu() ? NULL : has_pebs();
}

CHECK(pebs_enumeration, .name = "pebs.enumeration", .needs = claims_pebs,
      .about = "The PEBS registers hold a bit for each counter and group that the CPU claims")
{
	const struct pebs_caps *caps = pebs_caps();

	REQUIRE(!caps->absent, "%s", caps->absent);

	struct record *row = report_row("pebs");

	record_number(row, "cpu", this_cpu_number());
	record_number(row, "format", caps->format);
	record_hex(row, "counters", caps->counters);
	record_text(row, "features", pebs_feature_names(caps).text);
	report_send(row);
	if (caps->format == PEBS_FORMAT_ARCHITECTURAL)
		expect_architectural_registers(caps);
	else
		expect_debug_store_registers(caps);
	if (caps->model->loads && !is_guest())
		expect_holds("MSR_PEBS_LD_LAT_THRESHOLD", MSR_PEBS_LD_LAT, MASK(15, 0));
}

/* A second counter asks for no group, and must get basic records from the same buffer. */
static void expect_groups(uint64_t groups)
{
	struct event_attr attr = pebs_loop_attr(PERIOD);
	const struct event_attr basic_attr = pebs_loop_attr(PERIOD * 3 / 4);
	size_t asking = 0, basic = 0;

	attr.record_groups = groups;

	struct event *event = open_here(attr);
	const struct event *other = open_or_skip(&basic_attr, event);
	const struct pebs_records *records = pebs_record_loop(event, PERIODS);

	for (const struct pebs_record *record = records->at; record < records->at + records->count;
	     record++) {
		const bool asks = record->counters & BIT(counter_of(event)->number);

		require_that(record->groups, exactly_hex(asks ? groups : 0),
		             "the groups of a record whose counter %s",
		             asks ? "asks for some" : "asks for none");
		asking += asks;
		basic += record->counters == BIT(counter_of(other)->number);
	}
	EXPECT(asking && basic, "with the groups 0x%" PRIx64 ", one of two counters gave no record",
	       groups);
	event_close(event);
}

static const char *has_groups(void)
{
	return has_pebs_group(UINT64_MAX);
}

CHECK(pebs_adaptive, .name = "pebs.adaptive", .needs = has_groups,
      .about = "A record has the groups that its counter asks for, and the size that they make")
{
	uint64_t all = 0;

	for_each_bit(bit, pebs_caps()->groups) {
		const uint64_t group = BIT(bit) == PEBS_GROUP_BRANCHES ? EIGHT_BRANCHES : BIT(bit);

		expect_groups(group);
		all |= group;
	}
	expect_groups(all);
}
