#include "tests/checks/ibs/cycles.h"

#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

const char *has_ibs_op_and_cycles(void)
{
	if (has_ibs_op() || pmu_core_of(this_cpu_number()))
		return has_ibs_op();
	return "needs a working core counter to judge IBS's count by";
}

struct event *start_cycle_counter(void)
{
	struct event *cycles = open_here(
	        (struct event_attr){.type = EVENT_TYPE_HARDWARE, .config = HARDWARE_CYCLES});

	event_start(cycles);
	return cycles;
}
