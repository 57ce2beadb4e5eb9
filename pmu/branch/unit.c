/* The state of one CPU's branch records. */
#include "pmu/branch/private.h"

PER_CPU struct branch_unit branch_unit;
PER_CPU struct branch_switch branch_switch;

const struct branch_caps *branch_caps(void)
{
	return &THIS_CPU_POINTER(branch_unit)->caps;
}

const struct branch_program *branch_program(void)
{
	return &THIS_CPU_POINTER(branch_unit)->program;
}

uint32_t branch_switch_msr(void)
{
	return THIS_CPU(branch_switch).msr;
}
