/* The counters' registers, written and read directly. */
#include <inttypes.h>

#include "arch/x86/cpu/msr.h"
#include "kernel/known_code.h"
#include "kernel/platform.h"
#include "tests/rig/counter_registers.h"

/* Haswell and Nehalem can miss an overflow that is fewer than 32 events away. */
#define EVENTS_TO_WRAP 64
#define COUNTING (SELECT_KERNEL | SELECT_ENABLE)

static bool expect_value(unsigned number, uint64_t expected, const char *when)
{
	return expect_that(value_of(number), exactly_hex(expected), "%s, %s,",
	                   value_name(number).text, when);
}

static bool has_legacy_alias(unsigned number)
{
	return is_intel() && (BIT(number) & LEGACY_ALIASES);
}

/* An emulator with no PMU is not at fault. Counters that are there and do not count are. */
static const char *claims_counters(void)
{
	const struct counter_survey *survey = &this_counter_unit()->survey;
	const bool broken = survey->dead || (survey->forgetful && !boot_cpu_model.under_hypervisor);
	const bool faults = survey->faulting || survey->cut_short;

	return broken || (faults && platform_owes_its_pmu()) ? NULL : has_counters();
}

static void fail_each(uint64_t counters, const char *complaint)
{
	for_each_bit(number, counter_caps()->counters)
		EXPECT(!(counters & BIT(number)), "%s: %s %s", value_name(number).text,
		       counter_name(number).text, complaint);
}

CHECK(pmc_counters, .name = "pmc.counters", .needs = claims_counters,
      .about = "Every counter that the CPU claims is there, holds a value and counts")
{
	const struct counter_unit *unit = this_counter_unit();
	const unsigned next = __builtin_ctzll(~unit->caps.counters);
	uint64_t ignored;

	REQUIRE(!unit->survey.cut_short,
	        "a register faults when a counter is started; the warning at boot names the write");
	fail_each(unit->survey.faulting, "is claimed, but an access to it faults");
	fail_each(unit->survey.forgetful, "does not keep what is written to it");
	fail_each(unit->survey.dead, "holds a value but does not count");
	for_each_bit(number, unit->survey.held)
		test_observe("firmware holds %s, so it is left alone", counter_name(number).text);
	for_each_bit(number, unit->survey.kept_by_host)
		test_observe("the counters run at once only without %s, so it is left alone; the "
		             "host's NMI watchdog may hold one",
		             counter_name(number).text);
	if (has_legacy_alias(next) && rdmsr_guarded(counter_value_msr(&unit->caps, next), &ignored))
		test_observe("counter %u is not claimed, but can be read", next);
}

/* It differs for each counter, and has bits in both halves where a write can set them. */
static uint64_t marker_of(unsigned number)
{
	return (UINT64_C(0x0123456789ab00) + number) &
	       counter_max_period(&this_counter_unit()->caps, number);
}

static void mark_counters(void)
{
	for_each_bit(number, this_counter_unit()->usable)
		set_value(number, marker_of(number));
}

static void expect_rdpmc(unsigned number, uint64_t written)
{
	expect_value(number, written, "read back");
	expect_that(rdpmc(counter_rdpmc_index(number)), exactly_hex(written), "%s, by RDPMC %#x,",
	            value_name(number).text, counter_rdpmc_index(number));
}

CHECK(pmc_rdpmc, .name = "pmc.rdpmc", .needs = has_counters,
      .about = "RDPMC and RDMSR both give exactly what was written to each counter")
{
	mark_counters();
	for_each_bit(number, this_counter_unit()->usable)
		expect_rdpmc(number, marker_of(number));
	/* A narrow write extends its sign, so this sets every bit of any counter. */
	for_each_bit(number, this_counter_unit()->usable) {
		set_value(number, counter_value_mask(counter_caps(), number));
		expect_rdpmc(number, counter_value_mask(counter_caps(), number));
	}
}

/* Runs a loop with the selects and the global control as given, and looks at what moved. */
static void expect_only_moves(uint64_t selected, uint64_t select_bits, uint64_t global,
                              const char *when)
{
	const uint64_t all = busy_counters();
	const bool counts = select_bits == COUNTING;
	const uint64_t moving =
	        counts ? selected & (counter_caps()->control_msr ? global : all) : 0;

	mark_counters();
	select_busy(selected, select_bits);
	run_enabled(global);
	end_overflows(selected);
	for_each_bit(number, this_counter_unit()->usable) {
		/* A hypervisor may have no room for several at once. */
		const bool documented = !is_guest() || moving == BIT(number);

		if (moving & BIT(number))
			expect_if(documented, value_of(number) - marker_of(number),
			          between(1, INT32_MAX), "the rise of %s %s",
			          value_name(number).text, when);
		else
			expect_value(number, marker_of(number), when);
	}
}

CHECK(pmc_enable, .name = "pmc.enable", .needs = has_counters,
      .about = "A counter moves only while its own enable and the global one are both set")
{
	const uint64_t all = busy_counters();

	expect_only_moves(all & GENERAL_COUNTERS, SELECT_KERNEL | SELECT_USER, all,
	                  "with its own enable bit clear");
	expect_only_moves(all, SELECT_ENABLE, all, "with neither of its ring bits set");
	for_each_bit(number, all) {
		expect_only_moves(BIT(number), COUNTING, all,
		                  "when one counter has its own enable set");
		expect_only_moves(all & ~BIT(number), COUNTING, all,
		                  "when one counter has its own enable clear");
		if (counter_caps()->control_msr) {
			expect_only_moves(all, COUNTING, BIT(number),
			                  "when one bit of the global control is set");
			expect_only_moves(all, COUNTING, all & ~BIT(number),
			                  "when one bit of the global control is clear");
		}
	}
}

/* Runs the counter from that value, and gives how far it came. */
static uint64_t rise_from(unsigned number, uint64_t value)
{
	set_value(number, value);
	select_busy(BIT(number), COUNTING);
	run_enabled(BIT(number));
	counter_write_select(number, 0);
	return (value_of(number) - value) & counter_value_mask(counter_caps(), number);
}

static void expect_status(unsigned number, bool set, const char *when)
{
	/* No document says that AMD sets it for a counter that does not interrupt. */
	if (counter_caps()->status_msr && (is_intel() || !set))
		expect_that(overflow_status(), exactly_hex((uint64_t)set << number), "%s, %s %s,",
		            STATUS_NAME, when, value_name(number).text);
}

static void check_wrap(unsigned number)
{
	const uint64_t ones = counter_value_mask(counter_caps(), number);
	const struct counter_name name = value_name(number);

	/* KVM before 6.6 kept all 64 bits of this write. */
	if (has_legacy_alias(number))
		wrmsr(MSR_INTEL_COUNTER + number, UINT64_MAX);
	else
		set_value(number, ones);
	expect_value(number, ones, "after a write of all ones");

	rise_from(number, -EVENTS_TO_WRAP & ones);
	expect_that(value_of(number), between(1, INT32_MAX), "%s, well past its wrap at %u bits,",
	            name.text, counter_width(counter_caps(), number));
	expect_status(number, true, "after a wrap of");
	counters_clear_status(BIT(number));
	rise_from(number, value_of(number));
	expect_status(number, false, "when it was cleared after the wrap of");
}

CHECK(pmc_width, .name = "pmc.width", .needs = has_counters,
      .about = "A counter holds exactly the bits that CPUID gives it, and wraps once")
{
	for_each_bit(number, busy_counters())
		check_wrap(number);
}

CHECK(pmc_carry, .name = "pmc.carry", .needs = has_counters,
      .about = "A count carries into each bit of each counter, and only the last carry is an "
               "overflow")
{
	for_each_bit(number, busy_counters()) {
		const uint64_t writable = counter_max_period(counter_caps(), number);

		for (uint64_t power = 2 * EVENTS_TO_WRAP; power - 1 <= writable; power *= 2) {
			require_that(rise_from(number, power - EVENTS_TO_WRAP),
			             between(EVENTS_TO_WRAP, INT32_MAX),
			             "the rise of %s through %#" PRIx64, value_name(number).text,
			             power);
			expect_status(number, false, "after a carry inside");
		}
	}
}

/* Moves the counter on, as if that many events had passed. */
static void skip_ahead(const struct counter *counter, uint64_t events)
{
	counters_enable(0);
	set_value(counter->number, (value_of(counter->number) + events) & counter->value_mask);
	counters_enable(BIT(counter->number));
}

CHECK(pmc_total, .name = "pmc.total", .needs = has_counters,
      .about = "A count goes on in 64 bits past several wraps of its counter")
{
	struct event *event = open_hardware(HARDWARE_INSTRUCTIONS, 0, NULL);
	const struct counter *counter = counter_of(event);
	const uint64_t leap = counter->value_mask / 3;
	const uint64_t leaps = 10;

	if (counter_max_period(&this_counter_unit()->caps, counter->number) < leap)
		test_skip("a write sets only 32 bits of these counters");
	event_start(event);
	for (unsigned i = 0; i < leaps; i++) {
		skip_ahead(counter, leap);
		event_poll(event);
	}
	event_stop(event);
	expect_that(event_read(event), between(leaps * leap, leaps * leap + INT32_MAX),
	            "the total of %s after three wraps", value_name(counter->number).text);
}

CHECK(pmc_sign_extension, .name = "pmc.sign-extension", .needs = has_intel_counters,
      .about = "A write through 0xC1 takes 32 bits and extends their sign")
{
	const struct counter_unit *unit = this_counter_unit();

	for_each_bit(number, unit->usable & LEGACY_ALIASES) {
		wrmsr(MSR_INTEL_COUNTER + number, 0x80000001);
		expect_value(number,
		             sign_extend(0x80000001, 31) & counter_value_mask(&unit->caps, number),
		             "after a write of 0x80000001 to its 32-bit address");
		wrmsr(MSR_INTEL_COUNTER + number, 0x17fffffff);
		expect_value(number, 0x7fffffff,
		             "after a write of 0x17fffffff to its 32-bit address");
	}
}
