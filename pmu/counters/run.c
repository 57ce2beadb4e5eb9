/* Starting, stopping and reading. An interrupt can come between any two instructions here. */
#include "arch/x86/cpu/msr.h"
#include "pmu/counters/private.h"

static uint64_t fixed_control_of(uint64_t select)
{
	return (select & SELECT_KERNEL ? FIXED_KERNEL : 0) |
	       (select & SELECT_USER ? FIXED_USER : 0) |
	       (select & SELECT_INTERRUPT ? FIXED_INTERRUPT : 0) |
	       (select & SELECT_INTEL_ADAPTIVE ? FIXED_ADAPTIVE : 0);
}

void counter_write_select(unsigned number, uint64_t select)
{
	struct counter_driver *driver = this_driver();

	if (!counter_is_fixed(number)) {
		wrmsr(counter_select_msr(&driver->unit.caps, number), select);
		return;
	}
	driver->fixed_control &= ~fixed_control_field(number, FIXED_CONTROL_FIELD | FIXED_ADAPTIVE);
	driver->fixed_control |= fixed_control_field(number, fixed_control_of(select));
	wrmsr(MSR_INTEL_FIXED_CONTROL, driver->fixed_control);
}

void counters_enable(uint64_t counters)
{
	struct counter_driver *driver = this_driver();

	ONCE(driver->enabled) = counters | driver->firmware_enabled;
	if (driver->control_msr)
		wrmsr(driver->control_msr, driver->enabled);
}

uint64_t counters_enabled(void)
{
	return this_driver()->enabled;
}

void counters_clear_status(uint64_t counters)
{
	const uint32_t msr = this_driver()->clear_msr;

	if (msr && counters)
		wrmsr(msr, counters);
}

bool counters_set_freeze(bool freeze)
{
	const struct counter_caps *caps = &this_counter_unit()->caps;
	const uint64_t bit = DEBUGCTL_FREEZE_COUNTERS_ON_PMI;
	uint64_t control;

	if (caps->vendor != VENDOR_INTEL || !caps->status_msr ||
	    !rdmsr_guarded(MSR_DEBUGCTL, &control))
		return !freeze;
	if ((bool)(control & bit) != freeze)
		wrmsr_guarded(MSR_DEBUGCTL, control ^ bit);
	this_driver()->freezes = rdmsr(MSR_DEBUGCTL) & bit;
	return this_driver()->freezes == freeze;
}

static uint64_t select_of(const struct counter *counter)
{
	const struct event *event = &counter->event;

	return counter->code.config | SELECT_ENABLE | (event->attr.exclude_user ? 0 : SELECT_USER) |
	       (event->attr.exclude_kernel ? 0 : SELECT_KERNEL) |
	       (event->sampling && !reloads_itself(counter) ? SELECT_INTERRUPT : 0);
}

struct group_masks {
	uint64_t all, sampling;
};

static struct group_masks masks_of(struct event *leader)
{
	struct group_masks masks = {0};

	for_each_in_group(event, leader) {
		const struct counter *counter = own_counter(event);

		masks.all |= (counter->code.paired ? UINT64_C(3) : 1) << counter->number;
		masks.sampling |= (uint64_t)event->sampling << counter->number;
	}
	return masks;
}

/* AAK100, AAP53, BD53: a newly programmed counter can be wrong unless these events ran before. */
static void prime_counters(const struct counter_driver *driver)
{
	static const uint64_t selects[] = {0x4300b5, 0x4300d2, 0x4300b1, 0x4300b1};
	const uint64_t idle = driver->unit.usable & ~driver->enabled & MASK(3, 0);

	for_each_bit(number, idle) {
		wrmsr(counter_value_msr(&driver->unit.caps, number), 0);
		counter_write_select(number, selects[number]);
	}
	counters_enable(driver->enabled | idle);
	counters_enable(driver->enabled & ~idle);
	for_each_bit(number, idle)
		counter_write_select(number, 0);
}

static void load(struct counter *counter)
{
	if (counter->event.sampling) {
		/* A sample that the last stop wiped is not made up for. */
		period_due(&counter->event.period);
		counter_arm(counter, period_next(&counter->event.period));
	} else {
		counter->booked = 0;
		wrmsr(counter->value_msr, 0);
	}
	counter_load_pair(counter);
	if (counter->code.paired)
		counter_write_select(counter->number + 1, AMD_MERGE_SELECT);
	if (counter->payload)
		counter->payload->start(counter);
	if (reloads_itself(counter))
		this_driver()->recorder->start(counter);
}

/* With no global control the selects start the counters, a few instructions apart. */
void counter_start(struct event *leader)
{
	struct counter_driver *driver = this_driver();
	const struct group_masks masks = masks_of(leader);

	if (driver->unit.caps.model->errata & COUNTER_NEEDS_PRIMING)
		prime_counters(driver);
	for_each_in_group(event, leader)
		load(own_counter(event));
	if (masks.sampling) {
		counters_clear_status(masks.sampling);
		/* Else a masked entry has an NMI on its way, and unmasking could raise another. */
		if (!driver->sampling)
			apic_write(APIC_LVT_PERFORMANCE, driver->lvt);
		counters_set_sampling(driver, driver->sampling | masks.sampling);
	}
	for_each_in_group(event, leader)
		counter_write_select(own_counter(event)->number, select_of(own_counter(event)));
	counters_enable(driver->enabled | masks.all);
}

void counter_stop(struct event *leader)
{
	struct counter_driver *driver = this_driver();
	const struct group_masks masks = masks_of(leader);

	counters_enable(driver->enabled & ~masks.all);
	for_each_in_group(event, leader)
		counter_write_select(own_counter(event)->number, 0);
	/* Until here the handler may still take a sample and book it. From here it cannot. */
	counters_set_sampling(driver, driver->sampling & ~masks.sampling);
	for_each_in_group(event, leader) {
		struct counter *counter = own_counter(event);

		if (reloads_itself(counter))
			driver->recorder->stop(counter);
		else
			counter_book(counter, rdpmc(counter->rdpmc_index));
		if (counter->code.paired)
			counter_write_select(counter->number + 1, 0);
		if (counter->payload)
			counter->payload->stop(counter);
	}
	counters_clear_status(masks.sampling);
}

uint64_t counter_read(struct event *event)
{
	const struct counter *counter = own_counter(event);
	uint64_t total;
	uint64_t unbooked;

	if (reloads_itself(counter))
		return this_driver()->recorder->read(own_counter(event));
	do {
		total = ONCE(event->period.total);
		compiler_barrier();
		unbooked = counter_unbooked(counter, rdpmc(counter->rdpmc_index));
		compiler_barrier();
	} while (total != ONCE(event->period.total));
	return total + unbooked;
}

/* A counter that only counts wraps with no interrupt: in minutes where it has 40 bits. */
void counter_poll(struct event *event)
{
	struct counter *counter = own_counter(event);

	if (!event->sampling)
		counter_book(counter, rdpmc(counter->rdpmc_index));
}
