/* The race sweep over the core counters, alone and beside other sources of NMIs. */
#include "kernel/counting.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"
#include "tests/rig/ibs_sweep.h"

static bool enabled(struct event *event)
{
	const struct counter_caps *caps = &this_counter_unit()->caps;
	const unsigned number = counter_of(event)->number;

	if (caps->control_msr && !(rdmsr(caps->control_msr) & BIT(number)))
		return false;
	if (counter_is_fixed(number))
		return rdmsr(MSR_INTEL_FIXED_CONTROL) & fixed_control_field(number, FIXED_KERNEL);
	/* Nehalem's start first runs other events on the counter, with no interrupt. */
	return !(~rdmsr(counter_select_msr(caps, number)) & (SELECT_ENABLE | SELECT_INTERRUPT));
}

static bool overflowed(struct event *event)
{
	const struct counter *counter = counter_of(event);

	return rdmsr(counter->value_msr) <= counter->value_mask / 2;
}

/* Leaves the counter just past its wrap, with its status bit set. */
static void leave_stale_overflow(struct event *event)
{
	const struct counter *counter = counter_of(event);
	const uint64_t others = counters_enabled();

	wrmsr(counter->value_msr, -COUNTER_MIN_PERIOD & counter->value_mask);
	counter_write_select(counter->number, counter->code.config | SELECT_KERNEL | SELECT_ENABLE);
	counters_enable(others | BIT(counter->number));
	counters_enable(others);
	counter_write_select(counter->number, 0);
}

static struct sweep_source cycles(void)
{
	return (struct sweep_source){
	        .attr = {.type = EVENT_TYPE_HARDWARE, .config = HARDWARE_CYCLES},
	        .lvt = APIC_LVT_PERFORMANCE,
	        .longest = INT32_MAX,
	        .handler_unmasks = this_counter_unit()->caps.unmask != UNMASK_UNTRIED,
	        .enabled = enabled,
	        .overflowed = overflowed,
	        .leave_stale_overflow = leave_stale_overflow,
	};
}

CHECK(pmi_race, .name = "pmi.race", .needs = has_counters,
      .about =
              "An overflow, a late NMI or a foreign NMI at any instruction of start, stop and read")
{
	sweep_run((struct sweep_source[]){cycles()}, 1);
}

CHECK(pmi_race_pair, .name = "pmi.race.pair", .needs = has_counters,
      .about = "The same sweep over two counters, which share their NMIs and global registers")
{
	struct event *first = open_hardware(HARDWARE_CYCLES, 0, NULL);

	open_hardware(HARDWARE_CYCLES, 0, first); /* skips the test if only one is usable */
	event_close(first);
	sweep_run((struct sweep_source[]){cycles(), cycles()}, 2);
}

static const char *has_counters_and_ibs(void)
{
	return has_counters() ?: has_ibs_op() ?: has_ibs_fetch();
}

CHECK(pmi_race_ibs, .name = "pmi.race.ibs", .needs = has_counters_and_ibs,
      .about = "The same sweep over a counter and both IBS engines, which share their NMIs")
{
	sweep_run(
	        (struct sweep_source[]){cycles(), ibs_op_sweep_source(), ibs_fetch_sweep_source()},
	        3);
}
