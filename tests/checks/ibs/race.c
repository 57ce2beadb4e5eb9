#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"
#include "tests/rig/ibs_sweep.h"

static bool enabled(struct event *event)
{
	const struct ibs_engine *engine = ibs_engine_of(event);
	const uint64_t control = rdmsr(engine->control_msr);

	if ((ibs_caps.features & IBS_CAP_CTL2) && (rdmsr(engine->control2_msr) & IBS_OP2_DISABLE))
		return false;
	/* With no period it is halfway through the stop for erratum 420. */
	return (control & engine->enable) &&
	       (event->state == EVENT_OFF || (control & engine->period_bits));
}

static bool overflowed(struct event *event)
{
	const struct ibs_engine *engine = ibs_engine_of(event);

	return rdmsr(engine->control_msr) & engine->valid;
}

static void leave_stale_overflow(struct event *event)
{
	const struct ibs_engine *engine = ibs_engine_of(event);

	wrmsr(engine->control_msr, engine->valid | IBS_OP_MAX_COUNT);
}

static struct sweep_source source_of(struct event_attr attr, uint64_t longest)
{
	return (struct sweep_source){
	        .attr = attr,
	        .lvt = ibs_lvt(),
	        .longest = longest,
	        .enabled = enabled,
	        .overflowed = overflowed,
	        .leave_stale_overflow = leave_stale_overflow,
	};
}

struct sweep_source ibs_op_sweep_source(void)
{
	return source_of(ibs_op_attr(0), ibs_caps.op_max_period);
}

struct sweep_source ibs_fetch_sweep_source(void)
{
	return source_of(ibs_fetch_attr(0), IBS_FETCH_MAX_PERIOD);
}

CHECK(ibs_op_race, .name = "ibs.op.race", .needs = has_ibs_op,
      .about =
              "An overflow, a late NMI or a foreign NMI at any instruction of start, stop and read")
{
	sweep_run((struct sweep_source[]){ibs_op_sweep_source()}, 1);
}

CHECK(ibs_fetch_race, .name = "ibs.fetch.race", .needs = has_ibs_fetch,
      .about =
              "An overflow, a late NMI or a foreign NMI at any instruction of start, stop and read")
{
	sweep_run((struct sweep_source[]){ibs_fetch_sweep_source()}, 1);
}
