/* Whether an interrupt stops the counters: IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI, set and clear. */
#include "kernel/known_code.h"
#include "tests/rig/counter_registers.h"

#define TURNS 1000
#define FREEZE_BIT "IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI"

/* Those of the counters that move during a loop. */
static uint64_t moving(uint64_t counters)
{
	uint64_t before[COUNTER_NUMBERS];
	uint64_t moved = 0;

	for_each_bit(number, counters)
		before[number] = value_of(number);
	workload_spin(TURNS);
	for_each_bit(number, counters)
		moved |= (uint64_t)(value_of(number) != before[number]) << number;
	return moved;
}

/* Starts every counter, and lets one overflow. Returns those that ran before it did. */
static uint64_t overflow_among_all(unsigned number, bool interrupts)
{
	const uint64_t others = busy_counters() & ~BIT(number);

	/* In a guest there may not be room for all, so the one that matters comes first. */
	set_value(number, 0);
	select_busy(BIT(number), SELECT_KERNEL | SELECT_ENABLE);
	counters_enable(BIT(number));
	for_each_bit(other, others)
		set_value(other, 0);
	select_busy(others, SELECT_KERNEL | SELECT_ENABLE);
	counters_enable(others | BIT(number));

	const uint64_t running = moving(others | BIT(number));

	counter_write_select(number, 0);
	counters_enable(others);
	if (!raise_overflows(BIT(number), interrupts ? BIT(number) : 0) && interrupts) {
		if (is_guest() && running != busy_counters())
			test_skip("not all counters run at once; the host's NMI watchdog may hold "
			          "one");
		test_fail("an overflow of %s raises no interrupt", value_name(number).text);
		test_end();
	}
	return running;
}

static void expect_no_freeze(unsigned number, bool interrupts, const char *why_not)
{
	const uint64_t running = overflow_among_all(number, interrupts);
	const uint64_t still_running = moving(running);

	if (is_guest() && running != busy_counters())
		test_skip("not all counters run at once; the host's NMI watchdog may hold one");
	expect_that(still_running, exactly_hex(busy_counters()),
	            "the set of counters that run after an overflow of %s, %s,",
	            value_name(number).text, why_not);
	if (is_intel() && counter_caps()->version >= 4)
		expect_that(
		        FIELD_GET(STATUS_INTEL_COUNTERS_FROZEN, rdmsr(counter_caps()->status_msr)),
		        exactly(0), "IA32_PERF_GLOBAL_STATUS.CTR_Frz after an overflow of %s, %s,",
		        value_name(number).text, why_not);
	end_overflows(busy_counters());
}

CHECK(pmi_no_freeze, .name = "pmi.no-freeze", .needs = has_counters,
      .about = "Unless it is asked to, an interrupt stops no counter")
{
	for_each_bit(number, busy_counters())
		expect_no_freeze(number, true, "with no freeze asked for");
}

/* From version 4 a bit of the status holds the counters. Before, their global enables are cleared.
 */
static void check_thaw(uint64_t counters, unsigned number)
{
	const uint64_t control = rdmsr(counter_caps()->control_msr) & counters;

	counters_clear_status(BIT(number));
	expect_that(moving(counters), exactly_hex(0),
	            "the set of frozen counters that run once only the overflow is cleared");
	if (counter_caps()->version < 4) {
		expect_that(control, exactly_hex(0), "IA32_PERF_GLOBAL_CTRL in a freeze");
		counters_enable(counters);
	} else {
		expect_that(control, exactly_hex(counters), "IA32_PERF_GLOBAL_CTRL in a freeze");
		expect_that(
		        FIELD_GET(STATUS_INTEL_COUNTERS_FROZEN, rdmsr(counter_caps()->status_msr)),
		        exactly(1), "IA32_PERF_GLOBAL_STATUS.CTR_Frz in a freeze");
		counters_enable(counters);
		expect_that(moving(counters), exactly_hex(0),
		            "the set of frozen counters that run after a write to "
		            "IA32_PERF_GLOBAL_CTRL");
		counters_clear_status(STATUS_INTEL_COUNTERS_FROZEN);
	}
	expect_that(moving(counters), exactly_hex(counters),
	            "the set of counters that run once the freeze is ended");
}

CHECK(pmi_freeze, .name = "pmi.freeze", .needs = has_intel_counters,
      .about = "With DEBUGCTL bit 12 any counter's interrupt stops them all, until software ends "
               "that")
{
	const uint64_t counters = busy_counters();

	if (!counters_set_freeze(true)) {
		REQUIRE(is_guest() || !counter_caps()->status_msr,
		        FREEZE_BIT " (bit 12) is 0 after a write of 1, expected 1");
		test_skip("DEBUGCTL bit 12 cannot be set, as is usual in a guest");
	}
	for_each_bit(number, counters) {
		overflow_among_all(number, true);
		require_that(
		        moving(counters), exactly_hex(0),
		        "the set of counters that run after an interrupt of %s, with " FREEZE_BIT
		        " set,",
		        value_name(number).text);
		check_thaw(counters, number);
		end_overflows(counters);
		expect_no_freeze(number, false, "which raises no interrupt");
	}
}
