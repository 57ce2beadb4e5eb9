/* The counters' registers, written and read directly. */
#include <inttypes.h>

#include "arch/x86/cpu/msr.h"
#include "kernel/counting.h"
#include "kernel/known_code.h"
#include "kernel/test.h"

#define SHORT_LOOP 100
#define LEGACY_ALIASES MASK(7, 0) /* no document gives 0xC1 + n for later counters */

static uint64_t value_of(unsigned number)
{
	return rdmsr(counter_value_msr(&this_counter_unit()->caps, number));
}

static void set_value(unsigned number, uint64_t value)
{
	wrmsr(counter_value_msr(&this_counter_unit()->caps, number), value);
}

static void expect_value(unsigned number, uint64_t expected, const char *when)
{
	const uint64_t value = value_of(number);

	EXPECT(value == expected, "%s reads 0x%" PRIx64 ", not 0x%" PRIx64 ", %s",
	       counter_name(number).text, value, expected, when);
}

static bool has_legacy_alias(unsigned number)
{
	return this_counter_unit()->caps.vendor == VENDOR_INTEL && (BIT(number) & LEGACY_ALIASES);
}

/* An emulator with no PMU is not at fault. Counters that are there and do not count are. */
static const char *claims_counters(void)
{
	const struct counter_survey *survey = &this_counter_unit()->survey;
	const bool broken = survey->dead || (survey->forgetful && !boot_cpu_model.under_hypervisor);

	return broken ? NULL : has_counters();
}

static void fail_each(uint64_t counters, const char *complaint)
{
	for_each_bit(number, counters)
		test_fail("%s %s", counter_name(number).text, complaint);
}

CHECK(pmc_counters, .name = "pmc.counters", .needs = claims_counters,
      .about = "Every counter that the CPU claims is there, holds a value and counts")
{
	const struct counter_unit *unit = this_counter_unit();
	const unsigned next = __builtin_ctzll(~unit->caps.counters);
	uint64_t ignored;

	fail_each(unit->survey.faulting, "is claimed, but an access to it faults");
	fail_each(unit->survey.forgetful, "does not keep what is written to it");
	fail_each(unit->survey.dead, "holds a value but does not count");
	for_each_bit(number, unit->survey.held)
		test_observe("firmware holds %s, so it is left alone", counter_name(number).text);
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

CHECK(pmc_rdpmc, .name = "pmc.rdpmc", .needs = has_counters,
      .about = "RDPMC and RDMSR both give exactly what was written to each counter")
{
	mark_counters();
	for_each_bit(number, this_counter_unit()->usable) {
		const uint64_t value = rdpmc(counter_rdpmc_index(number));

		expect_value(number, marker_of(number), "after that was written");
		EXPECT(value == marker_of(number),
		       "RDPMC of %s gives 0x%" PRIx64 ", not 0x%" PRIx64, counter_name(number).text,
		       value, marker_of(number));
	}
}

/* Runs a loop with the counter's own enable and the global one set as given. */
static void run_with(const struct counter *counter, bool own, bool global)
{
	const uint64_t enable = own ? SELECT_KERNEL | SELECT_ENABLE : 0;

	counter_write_select(counter->number, counter->code.config | enable);
	counters_enable(global ? BIT(counter->number) : 0);
	workload_spin(SHORT_LOOP);
	counters_enable(0);
	counter_write_select(counter->number, 0);
}

static void check_enables(struct counter *counter)
{
	const struct counter_unit *unit = this_counter_unit();
	const unsigned number = counter->number;

	mark_counters();
	run_with(counter, false, true);
	expect_value(number, marker_of(number), "after a loop with its own enable clear");
	if (unit->caps.control_msr) {
		run_with(counter, true, false);
		expect_value(number, marker_of(number),
		             "after a loop with its global enable clear");
	}
	run_with(counter, true, true);
	EXPECT(value_of(number) > marker_of(number), "%s does not count when it is enabled",
	       counter_name(number).text);
	for_each_bit(other, unit->usable & ~BIT(number))
		expect_value(other, marker_of(other), "after another counter ran");
}

CHECK(pmc_enable, .name = "pmc.enable", .needs = has_counters,
      .about = "A counter moves only while its own enable and the global one are both set")
{
	on_each_counter(check_enables);
}

static void check_wrap(struct counter *counter)
{
	const struct counter_caps *caps = &this_counter_unit()->caps;
	const unsigned number = counter->number;

	/* KVM before 6.6 kept all 64 bits of this write. */
	if (has_legacy_alias(number))
		wrmsr(MSR_INTEL_COUNTER + number, UINT64_MAX);
	else
		set_value(number, counter->value_mask);
	expect_value(number, counter->value_mask, "after a write of all ones");
	run_with(counter, true, true);
	EXPECT(value_of(number) <= INT32_MAX, "%s does not wrap at %u bits",
	       counter_name(number).text, counter_width(caps, number));
	if (caps->vendor != VENDOR_INTEL || !caps->status_msr)
		return;
	EXPECT(rdmsr(caps->status_msr) & BIT(number), "%s wraps without setting its status bit",
	       counter_name(number).text);
	counters_clear_status(BIT(number));
	run_with(counter, true, true);
	EXPECT(!(rdmsr(caps->status_msr) & BIT(number)), "%s overflows twice for one wrap",
	       counter_name(number).text);
}

CHECK(pmc_width, .name = "pmc.width", .needs = has_counters,
      .about = "A counter holds exactly the bits that CPUID gives it, and wraps once")
{
	on_each_counter(check_wrap);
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
	EXPECT_RANGE(event_read(event), leaps * leap, leaps * leap + INT32_MAX);
}

CHECK(pmc_sign_extension, .name = "pmc.sign-extension", .needs = has_intel_counters,
      .about = "A write through 0xC1 takes 32 bits and extends their sign")
{
	const struct counter_unit *unit = this_counter_unit();

	for_each_bit(number, unit->usable & LEGACY_ALIASES) {
		wrmsr(MSR_INTEL_COUNTER + number, 0x80000001);
		expect_value(number,
		             sign_extend(0x80000001, 31) & counter_value_mask(&unit->caps, number),
		             "after a write of 0x80000001");
		wrmsr(MSR_INTEL_COUNTER + number, 0x17fffffff);
		expect_value(number, 0x7fffffff, "after a write of 0x17fffffff");
	}
}

static void expect_refused(uint32_t msr, uint64_t value, const char *what)
{
	const uint64_t before = rdmsr(msr);

	if (!wrmsr_guarded(msr, value))
		return;
	wrmsr_guarded(msr, before);
	test_fail("MSR 0x%" PRIx32 " takes %s without a fault", msr, what);
}

CHECK(msr_reserved, .name = "msr.reserved", .needs = has_intel_counters,
      .about = "A write to a reserved bit or a read-only counter register faults")
{
	const struct counter_unit *unit = this_counter_unit();
	const struct counter_caps *caps = &unit->caps;
	const unsigned number = __builtin_ctzll(unit->usable);

	expect_refused(counter_select_msr(caps, number), BIT(63), "a reserved bit");
	if (caps->counter_msr == MSR_INTEL_FULL_COUNTER)
		expect_refused(counter_value_msr(caps, number), BIT(caps->general_width),
		               "a bit above the counter's width");
	if (caps->status_msr) {
		expect_refused(caps->control_msr, BIT(31), "a counter that is not there");
		expect_refused(caps->status_msr, BIT(number), "a write, though it is read-only,");
	}
}
