/* The global status: what sets a bit of it, and what clears one. */
#include <inttypes.h>

#include "arch/x86/cpu/msr.h"
#include "pmu/branch/branch.h"
#include "tests/rig/counter_registers.h"

#define MSR_AMD_GLOBAL_STATUS_SET 0xc0000303
#define STATUS_INTEL_ARCH_PEBS BIT(54)

static void require_overflow(unsigned number)
{
	require_that(raise_overflows(BIT(number), BIT(number)), at_least(1),
	             "the number of interrupts for an overflow of %s", value_name(number).text);
}

CHECK(pmi_status, .name = "pmi.status", .needs = has_counter_status,
      .about = "An overflow sets its own bit of the global status, which stays until it is cleared")
{
	for_each_bit(number, busy_counters()) {
		const struct counter_name name = value_name(number);

		require_overflow(number);
		expect_that(overflow_status(), exactly_hex(BIT(number)),
		            "%s, after an overflow of %s,", STATUS_NAME, name.text);
		counters_enable(0);
		counter_write_select(number, 0);
		expect_that(overflow_status(), exactly_hex(BIT(number)),
		            "%s, once it has been read and %s is stopped,", STATUS_NAME, name.text);
		set_value(number, 0);
		expect_if(is_intel(), overflow_status(), exactly_hex(BIT(number)),
		          "%s, after a write to %s,", STATUS_NAME, name.text);
		end_overflows(BIT(number));
		expect_that(overflow_status(), exactly_hex(0), "%s, after bit %u is written to %s,",
		            STATUS_NAME, (unsigned)number, CLEAR_NAME);
	}
}

/* Clears the bits one by one: first from the lowest, so each has the higher ones beside it. */
static void clear_in_turn(uint64_t counters, bool lowest_first)
{
	while (counters) {
		const unsigned number =
		        lowest_first ? __builtin_ctzll(counters) : 63 - __builtin_clzll(counters);

		counters &= ~BIT(number);
		counters_clear_status(BIT(number));
		require_that(overflow_status(), exactly_hex(counters),
		             "%s, after only bit %u is written to %s,", STATUS_NAME, number,
		             CLEAR_NAME);
	}
}

/* Software clears whatever it finds, so the bits that every such CPU has must be taken too. */
static uint64_t bits_beside_counters(void)
{
	const struct counter_caps *caps = counter_caps();
	const bool has_uncore_bit = caps->version >= (caps->model->small ? 4 : 3);

	if (!is_intel() || is_guest())
		return 0;
	return STATUS_INTEL_BUFFER | STATUS_INTEL_CONDITION_CHANGED |
	       (has_uncore_bit ? STATUS_INTEL_UNCORE : 0);
}

CHECK(pmi_status_clear, .name = "pmi.status-clear", .needs = has_counter_status,
      .about = "Counters that overflow together each set their bit, and each bit clears alone")
{
	const uint64_t counters = busy_counters();

	for_each_bit(bit, bits_beside_counters())
		EXPECT(wrmsr_guarded(counter_caps()->clear_msr, BIT(bit)),
		       "a write of bit %u to %s faults", (unsigned)bit, CLEAR_NAME);
	for (unsigned round = 0; round < 2; round++) {
		expect_that(raise_overflows(counters, counters),
		            between(1, __builtin_popcountll(counters)),
		            "the number of interrupts when all counters overflow");
		counters_enable(0);
		if (is_guest() && overflow_status() && overflow_status() != counters)
			test_skip("not all counters run at once; the host's NMI watchdog may hold "
			          "one");
		require_that(overflow_status(), exactly_hex(counters),
		             "%s, after all counters overflow,", STATUS_NAME);
		wrmsr(counter_caps()->clear_msr, 0);
		require_that(overflow_status(), exactly_hex(counters),
		             "%s, after 0 is written to %s,", STATUS_NAME, CLEAR_NAME);
		clear_in_turn(counters, round == 0);
		end_overflows(counters);
	}
}

static const char *has_status_set(void)
{
	if (has_counter_status() || !is_intel() || counter_caps()->version >= 4)
		return has_counter_status();
	return "IA32_PERF_GLOBAL_STATUS_SET came with perfmon version 4";
}

CHECK(pmi_status_set, .name = "pmi.status-set", .needs = has_status_set,
      .about = "Software can set each bit of the global status, but not by writing the status "
               "itself")
{
	const uint32_t msr = is_intel() ? MSR_INTEL_GLOBAL_STATUS_SET : MSR_AMD_GLOBAL_STATUS_SET;
	const char *name = by_vendor("IA32_PERF_GLOBAL_STATUS_SET", "PerfCntrGlobalStatusSet");
	const uint64_t usable = this_counter_unit()->usable;
	const uint64_t freeze_bits =
	        (is_intel() || branch_caps()->freeze ? STATUS_BRANCHES_FROZEN : 0) |
	        (is_intel() ? STATUS_INTEL_COUNTERS_FROZEN : 0);
	uint64_t expected = 0;

	wrmsr_guarded(counter_caps()->status_msr, usable);
	expect_that(overflow_status(), exactly_hex(0),
	            "%s, which is read-only, after a write to it,", STATUS_NAME);
	if (is_guest() && !wrmsr_guarded(msr, 0))
		test_skip("the hypervisor does not offer %s", name);
	for_each_bit(number, usable) {
		expected |= BIT(number);
		wrmsr(msr, BIT(number));
		require_that(overflow_status(), exactly_hex(expected),
		             "%s, after bit %u is written to %s,", STATUS_NAME, (unsigned)number,
		             name);
	}
	clear_in_turn(usable, true);
	for_each_bit(bit, is_guest() ? 0 : freeze_bits) {
		wrmsr(msr, BIT(bit));
		expect_that(rdmsr(counter_caps()->status_msr) & counter_caps()->status_bits,
		            exactly_hex(BIT(bit)), "%s, after bit %u is written to %s,",
		            STATUS_NAME, (unsigned)bit, name);
		counters_clear_status(BIT(bit));
	}
}

/* No document says that AMD sets the status without the interrupt. */
CHECK(pmi_enable, .name = "pmi.enable", .needs = has_counters,
      .about = "A counter interrupts only if its own interrupt bit is set, and wraps either way")
{
	const uint64_t counters = busy_counters();

	for_each_bit(number, counters) {
		const struct counter_name select = select_name(number);
		const uint64_t others = counters & ~BIT(number);

		/* The others would interrupt, but are far from their overflow. */
		for_each_bit(other, others)
			set_value(other, 0);
		select_busy(others, SELECT_USER | SELECT_ENABLE | SELECT_INTERRUPT);
		expect_that(raise_overflows(BIT(number), 0), exactly(0),
		            "the number of interrupts with the interrupt bit of %s clear",
		            select.text);
		expect_that(value_of(number), at_most(INT32_MAX), "%s, past its wrap,",
		            value_name(number).text);
		if (counter_caps()->status_msr)
			expect_if(is_intel(), overflow_status(), exactly_hex(BIT(number)),
			          "%s, after an overflow with the interrupt bit of %s clear,",
			          STATUS_NAME, select.text);
		end_overflows(counters);
		expect_that(raise_overflows(BIT(number), BIT(number)), at_least(1),
		            "the number of interrupts with the interrupt bit of %s set",
		            select.text);
		end_overflows(counters);
	}
}

CHECK(pmc_reserved_status, .name = "pmc.reserved-status", .needs = has_counter_status,
      .about = "The global status has no reserved bit set; what it held at boot is reported")
{
	const uint64_t intel_only = STATUS_INTEL_METRICS | STATUS_INTEL_ARCH_PEBS |
	                            STATUS_INTEL_TRACE | STATUS_INTEL_SGX | STATUS_INTEL_UNCORE |
	                            STATUS_INTEL_BUFFER | STATUS_INTEL_CONDITION_CHANGED;
	const uint64_t defined = counter_caps()->status_bits | (is_intel() ? intel_only : 0);
	const uint64_t at_boot = this_counter_unit()->survey.boot_status;

	if (at_boot)
		test_observe("%s was 0x%" PRIx64 " at boot", STATUS_NAME, at_boot);
	for_each_bit(number, busy_counters()) {
		require_overflow(number);

		const uint64_t reserved = rdmsr(counter_caps()->status_msr) & ~defined;

		REQUIRE(!reserved,
		        "%s has the reserved bits %#" PRIx64
		        " set after an overflow of %s, expected none; update the microcode",
		        STATUS_NAME, reserved, value_name(number).text);
		end_overflows(BIT(number));
	}
}
