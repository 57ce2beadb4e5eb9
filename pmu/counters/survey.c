#include "pmu/counters/private.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"

#define TEST_VALUE 0x5a5a
#define TEST_TURNS 500 /* enough for a reference clock of 25 MHz to tick */

#define INTEL_BUSY_EVENTS MASK(1, 0) /* cycles and instructions, among the architectural events */
#define INTEL_INSTRUCTIONS 0xc0

#define GIVE_IT_A_PMU "; if this is a guest, give it a virtual PMU"

/* The status is read first: the first write to the control clears a bit of it. */
static bool try_globals(struct counter_driver *driver, uint64_t *control)
{
	const struct counter_caps *caps = &driver->unit.caps;

	return !caps->status_msr ||
	       (rdmsr_guarded(caps->status_msr, &driver->unit.survey.boot_status) &&
	        rdmsr_guarded(caps->control_msr, control) &&
	        wrmsr_guarded(caps->control_msr, *control) && wrmsr_guarded(caps->clear_msr, 0));
}

/* The global control proves nothing, since its general bits are set at reset. */
static void find_holder(struct counter_driver *driver, unsigned number)
{
	const bool fixed = counter_is_fixed(number);
	const uint32_t msr =
	        fixed ? MSR_INTEL_FIXED_CONTROL : counter_select_msr(&driver->unit.caps, number);
	const uint64_t enables =
	        fixed ? fixed_control_field(number, FIXED_KERNEL | FIXED_USER) : SELECT_ENABLE;
	uint64_t control;

	if (!rdmsr_guarded(msr, &control)) {
		driver->unit.survey.faulting |= BIT(number);
	} else if (control & enables) {
		driver->unit.survey.held |= BIT(number);
		if (fixed)
			driver->firmware_fixed_control |=
			        control & fixed_control_field(number, FIXED_CONTROL_FIELD);
	}
}

static void try_register(struct counter_driver *driver, unsigned number)
{
	const uint32_t msr = counter_value_msr(&driver->unit.caps, number);
	uint64_t value;
	const bool answers = wrmsr_guarded(msr, TEST_VALUE) && rdmsr_guarded(msr, &value);

	if (answers && value != TEST_VALUE)
		driver->unit.survey.forgetful |= BIT(number);
	else if (!answers || !rdpmc_guarded(counter_rdpmc_index(number), &value))
		driver->unit.survey.faulting |= BIT(number);
}

/* Runs them at once. `config` is for the general ones. */
static bool all_count(const struct counter_caps *caps, uint64_t counters, uint64_t config)
{
	bool moved = true;

	for_each_bit(number, counters)
		counter_write_select(number, (counter_is_fixed(number) ? 0 : config) |
		                                     SELECT_KERNEL | SELECT_ENABLE);
	counters_enable(counters);
	for_each_bit(number, counters) {
		const uint64_t before = rdmsr(counter_value_msr(caps, number));

		spin(TEST_TURNS);
		moved &= rdmsr(counter_value_msr(caps, number)) != before;
	}
	counters_enable(0);
	for_each_bit(number, counters)
		counter_write_select(number, 0);
	return moved;
}

static bool lists_a_busy_event(const struct counter_caps *caps)
{
	return caps->vendor != VENDOR_INTEL || (caps->architectural_events & INTEL_BUSY_EVENTS);
}

/* A hypervisor's filter can forbid one event, so a counter gets a second chance. */
static bool run_together(const struct counter_caps *caps, uint64_t counters)
{
	static const enum hardware_event tried[] = {HARDWARE_INSTRUCTIONS, HARDWARE_CYCLES};
	struct counter_event event;
	struct error ignored;

	/* The later fixed counters count waste, of which a plain loop may have none. */
	counters &= GENERAL_COUNTERS | ALWAYS_BUSY_FIXED_COUNTERS;
	if (!(counters & GENERAL_COUNTERS) || !lists_a_busy_event(caps))
		return all_count(caps, counters, INTEL_INSTRUCTIONS);
	for (size_t i = 0; i < ARRAY_SIZE(tried); i++)
		if (counter_event_hardware(caps, tried[i], &event, &ignored) &&
		    all_count(caps, counters, event.config))
			return true;
	return false;
}

/* The host's NMI watchdog keeps one counter, and KVM still offers its guest all of them. */
static uint64_t kept_by_host(const struct counter_caps *caps, uint64_t alive)
{
	const uint64_t general = alive & GENERAL_COUNTERS;
	const uint64_t last = BIT(63 - __builtin_clzll(general));

	if (!boot_cpu_model.under_hypervisor || general == last || run_together(caps, alive))
		return 0;
	return run_together(caps, alive & ~last) ? last : 0;
}

static const char *why_unusable(const struct counter_survey *survey)
{
	if (survey->dead)
		return "the core counters hold a value but do not count" GIVE_IT_A_PMU;
	if (survey->forgetful)
		return "the core counters are dead: they do not keep what is written" GIVE_IT_A_PMU;
	if (survey->faulting)
		return "CPUID lists core counters, but their registers fault" GIVE_IT_A_PMU;
	return "firmware holds every core counter; turn off its performance or power monitoring";
}

const char *counters_survey(struct counter_driver *driver)
{
	struct counter_survey *survey = &driver->unit.survey;
	uint64_t left = driver->unit.caps.counters & ~driver->unit.caps.reserved;
	uint64_t control = 0;

	if (!try_globals(driver, &control)) {
		survey->faulting = left;
		return why_unusable(survey);
	}
	for_each_bit(number, left)
		find_holder(driver, number);
	left &= ~(survey->held | survey->faulting);
	driver->firmware_enabled = control & survey->held;
	driver->fixed_control = driver->firmware_fixed_control;
	for_each_bit(number, left)
		try_register(driver, number);
	left &= ~(survey->faulting | survey->forgetful);
	if (!(left & GENERAL_COUNTERS))
		return why_unusable(survey);

	/* A status that was left frozen would stop every counter. Not every bit can be cleared. */
	for_each_bit(bit, driver->unit.caps.vendor == VENDOR_INTEL ? survey->boot_status : 0)
		wrmsr_guarded(driver->unit.caps.clear_msr, BIT(bit));
	if (!lists_a_busy_event(&driver->unit.caps) &&
	    !run_together(&driver->unit.caps, BIT(__builtin_ctzll(left))))
		return "CPUID marks cycles and instructions as absent, and their codes count "
		       "nothing";
	for_each_bit(number, left)
		if (!run_together(&driver->unit.caps, BIT(number)))
			survey->dead |= BIT(number);
	left &= ~survey->dead;
	if (!(left & GENERAL_COUNTERS))
		return why_unusable(survey);
	survey->kept_by_host = kept_by_host(&driver->unit.caps, left);
	driver->unit.usable = left & ~survey->kept_by_host;
	return NULL;
}
