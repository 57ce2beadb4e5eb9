/* Which register is which: each counter is its own, and just its domain's CPUs reach it. */
#include <string.h>

#include "arch/x86/smp/cpu_call.h"
#include "lib/random.h"
#include "tests/checks/uncore/traffic.h"

#define MARKER_TAG 0x5a
#define MARKER_CPU MASK(23, 8)
#define MARKER_PMU MASK(39, 24)

static bool inverted;

static uint64_t pattern(const struct uncore_set *set, unsigned counter)
{
	uint64_t seed = (uint64_t)set->pmu->pmu.id << 32 | set->owner << 8 | counter;

	return (random_next(&seed) ^ -(uint64_t)inverted) & MASK(uncore_width(set) - 1, 0);
}

static void write_patterns(void *argument)
{
	struct uncore_set *set = argument;

	set->touched = true;
	for (unsigned i = 0; i < set->pmu->box.counters; i++)
		wrmsr(uncore_count_msr(&set->pmu->box, i), pattern(set, i));
}

static void expect_patterns(void *argument)
{
	const struct uncore_set *set = argument;
	const struct uncore_type *type = uncore_type_of(set);

	for (unsigned i = 0; i < set->pmu->box.counters; i++) {
		const uint32_t msr = uncore_count_msr(&set->pmu->box, i);
		const uint64_t value = rdmsr(msr);
		uint64_t by_rdpmc = 0;

		if (!expect_that(value, exactly_hex(pattern(set, i)),
		                 "%s: MSR %#x, once every counter has a value of its own,",
		                 set->pmu->pmu.name, msr))
			return;
		if (type->rdpmc_first &&
		    EXPECT(rdpmc_guarded(uncore_rdpmc_index(type, i), &by_rdpmc),
		           "%s: RDPMC %u raises #GP", set->pmu->pmu.name,
		           uncore_rdpmc_index(type, i)))
			expect_that(by_rdpmc, exactly_hex(value), "%s: RDPMC %u, of MSR %#x,",
			            set->pmu->pmu.name, uncore_rdpmc_index(type, i), msr);
	}
}

/* Sources give a client's clock 44 bits or 48, and the driver has found out which. */
static void expect_known_width(const struct uncore_set *set)
{
	const unsigned width = uncore_width(set);

	if (uncore_type_of(set)->fixed)
		EXPECT(width == 44 || width == 48, "%s: its counter has %u bits, expected 44 or 48",
		       set->pmu->pmu.name, width);
}

/* An emulator has no box at all, but no core counters either. */
static const char *should_have_boxes(void)
{
	const bool lacks_some = uncore_missing.count || uncore_missing.lists_no_slice ||
	                        uncore_missing.faulting_slice_msr;
	const bool promised = lacks_some && pmu_core_of(0) && !boot_cpu_model.under_hypervisor;

	return promised ? NULL : uncore_why_absent();
}

/* How many of a kind there are is in doubt on some of Intel's parts, but not that there is one. */
static bool missing_box_is_documented(void)
{
	const char *suffix = strrchr(uncore_missing.first, '_');

	return boot_cpu_model.vendor == VENDOR_AMD || !suffix || suffix[1] < '1' || suffix[1] > '9';
}

UNCORE_CHECK(uncore_registers, .name = "uncore.registers", .needs = should_have_boxes,
             .about = "Every uncore counter keeps each bit of a value of its own; RDPMC agrees")
{
	EXPECT(!uncore_missing.faulting_slice_msr,
	       "a read of MSR %#x, the number of CBo or CHA boxes, faults",
	       uncore_missing.faulting_slice_msr);
	EXPECT(!uncore_missing.lists_no_slice, "MSR_UNC_CBO_CONFIG, or a server's CAPID6, lists 0 "
	                                       "cache slices, expected 1 or more");
	EXPECT_IF(missing_box_is_documented(), !uncore_missing.count,
	          "the registers of %s on CPU %u fault or keep nothing; boxes left out: %u",
	          uncore_missing.first, uncore_missing.first_cpu, uncore_missing.count);
	for_each_usable_set(set)
		expect_known_width(set);
	for (int round = 0; round < 2; round++) {
		inverted = round;
		for_each_usable_set(set)
			cpu_call_or_fault(set->owner, write_patterns, set);
		for_each_usable_set(set)
			cpu_call_or_fault(set->owner, expect_patterns, set);
	}
}

static uint64_t marker(const struct uncore_set *set)
{
	return FIELD_PUT(MARKER_PMU, set->pmu->pmu.id) | FIELD_PUT(MARKER_CPU, set->owner) |
	       MARKER_TAG;
}

static void write_marker(void *argument)
{
	struct uncore_set *set = argument;

	set->touched = true;
	wrmsr(uncore_count_msr(&set->pmu->box, 0), marker(set));
}

static void expect_markers(void *argument)
{
	const unsigned cpu = this_cpu_number();

	(void)argument;
	for_each_uncore_set(set) {
		if (!uncore_set_has(set, cpu))
			continue;
		const uint64_t value = rdmsr(uncore_count_msr(&set->pmu->box, 0));
		const struct pmu *pmu = pmu_by_id(FIELD_GET(MARKER_PMU, value));

		if (pmu && bits(value, 7, 0) == MARKER_TAG)
			EXPECT(value == marker(set),
			       "in %s, CPU %u reads the marker that CPU %" PRIu64
			       " wrote to %s, not that of its own domain's CPU %u",
			       set->pmu->pmu.name, cpu, FIELD_GET(MARKER_CPU, value), pmu->name,
			       set->owner);
		else
			EXPECT(value == marker(set),
			       "in %s, CPU %u reads %#" PRIx64 ", not the marker that CPU %u wrote",
			       set->pmu->pmu.name, cpu, value, set->owner);
	}
}

/* All markers are in place at once, so a CPU that reads its own domain's can see no other's. */
UNCORE_CHECK(uncore_scope, .name = "uncore.scope", .needs = uncore_why_absent,
             .about = "A marker that one CPU writes is read back by exactly the CPUs of its domain")
{
	for_each_usable_set(set)
		cpu_call_or_fault(set->owner, write_marker, set);
	for_each_cpu(cpu, test_usable_cpus())
		cpu_call_or_fault(cpu, expect_markers, NULL);
}
