/* The registers of PEBS. Those that it shares with the counters are in intel_counters.c. */
#include "sim/units/pebs.h"

#define MSR_PEBS_ENABLE 0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define MSR_PEBS_BASE 0x3f4
#define MSR_PEBS_INDEX 0x3f5
#define MSR_DS_AREA 0x600
#define MSR_GENERAL_CFG_C 0x1903 /* every fourth from these two */
#define MSR_FIXED_CFG_C 0x1983

#define DATA_CFG_GROUPS (DATA_CFG_MEMORY | DATA_CFG_REGISTERS | DATA_CFG_XMM | DATA_CFG_LBR)
#define DATA_CFG_SNAPSHOTS \
	(DATA_CFG_COUNTERS | DATA_CFG_METRICS | DATA_CFG_GENERAL | DATA_CFG_FIXED)

struct location {
	uint64_t *value; /* NULL if the MSR is not one of these */
	uint64_t writable;
};

static struct unit pebs_unit;

static uint64_t enable_bits(const struct pebs *pebs)
{
	const struct pebs_core *core = pebs->model.core;

	return pebs->capable | core->store_enable |
	       (core->latency_enable ? pebs->capable << FIRST_FIXED : 0);
}

static struct location locate_in_ds(struct pebs *pebs, uint32_t msr)
{
	if (msr == MSR_DS_AREA)
		return (struct location){&pebs->ds_area, UINT64_MAX};
	if (msr == MSR_PEBS_ENABLE)
		return (struct location){&pebs->enable, enable_bits(pebs)};
	if (msr == MSR_PEBS_DATA_CFG && pebs->model.baseline)
		return (struct location){
		        &pebs->data_cfg,
		        DATA_CFG_GROUPS | DATA_CFG_LBR_ENTRIES |
		                (pebs->model.format >= 6 ? DATA_CFG_SNAPSHOTS : 0)};
	return (struct location){0};
}

static struct location locate_architectural(const struct cpu *cpu, struct pebs *pebs, uint32_t msr)
{
	const uint64_t groups = (uint64_t)cpu_leaf(cpu, 0x23, 4).ebx << 32;

	if (msr == MSR_PEBS_BASE)
		return (struct location){&pebs->base, BASE_ADDRESS | BASE_SIZE};
	if (msr == MSR_PEBS_INDEX)
		return (struct location){&pebs->index, INDEX_OFFSET | INDEX_FULL | INDEX_ENABLE |
		                                               INDEX_THRESHOLD};
	for_each_bit(i, pebs->intel->counters->present)
		if (msr == (i < FIRST_FIXED ? MSR_GENERAL_CFG_C + 4 * i
		                            : MSR_FIXED_CFG_C + 4 * (i - FIRST_FIXED)))
			return (struct location){
			        &pebs->cfg_c[i],
			        CFG_C_RELOAD | groups |
			                (pebs->capable & BIT(i) ? CFG_C_ENABLE : 0)};
	return (struct location){0};
}

/* The counters' unit may be reset after this one, so what depends on it is found at first use. */
static void enumerate(const struct cpu *cpu, struct pebs *pebs)
{
	const struct leaf leaf = cpu_leaf(cpu, 0x23, 5);

	pebs->capable = pebs->model.core->counters;
	pebs->pdist = pebs->model.core->pdist;
	if (is_architectural(pebs)) {
		pebs->capable = leaf.eax | (uint64_t)leaf.ecx << FIRST_FIXED;
		pebs->pdist = leaf.ebx | (uint64_t)leaf.edx << FIRST_FIXED;
	} else if (is_guest(cpu)) {
		pebs->capable &= low_bits(FIRST_FIXED);
	}
	pebs->capable &= pebs->intel->counters->present;
}

static struct location locate(const struct cpu *cpu, struct pebs *pebs, uint32_t msr)
{
	if (!pebs->capable)
		enumerate(cpu, pebs);
	return is_architectural(pebs) ? locate_architectural(cpu, pebs, msr)
	                              : locate_in_ds(pebs, msr);
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	const struct location at = locate(cpu, state, msr);

	if (!at.value)
		return MSR_UNCLAIMED;
	*value = *at.value;
	return MSR_DONE;
}

static bool is_canonical(uint64_t address)
{
	return address + BIT(47) < BIT(48);
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct pebs *pebs = state;
	struct counters *counters = pebs->intel->counters;
	const struct location at = locate(cpu, pebs, msr);
	const bool shapes_buffer =
	        msr == MSR_DS_AREA || msr == MSR_PEBS_DATA_CFG || msr == MSR_PEBS_BASE;

	if (!at.value)
		return MSR_UNCLAIMED;
	if (value & ~at.writable || (msr == MSR_DS_AREA && !is_canonical(value)))
		return MSR_FAULT;
	if (shapes_buffer && value != *at.value && counters->precise & counters->running)
		violation(cpu, "pebs-running", "MSR %#x was changed while a counter records", msr);
	counters_sync(cpu, counters);
	*at.value = value;
	intel_program(cpu, pebs->intel);
	return MSR_DONE;
}

static void on_program(struct cpu *cpu)
{
	pebs_program(cpu, unit_state(cpu, &pebs_unit));
}

static void on_update(struct cpu *cpu)
{
	pebs_plan(cpu, unit_state(cpu, &pebs_unit));
}

static void on_approach(struct cpu *cpu, void *state)
{
	counters_sync(cpu, counters_of(cpu));
	pebs_plan(cpu, state);
}

static void reset(struct cpu *cpu, void *state)
{
	struct pebs *pebs = state;

	pebs->unit = &pebs_unit;
	pebs->model = pebs_model(cpu);
	pebs->intel = intel_of(cpu);
	pebs->intel->counters = counters_of(cpu);
	pebs->intel->programmed = on_program;
	pebs->intel->counters->updated = on_update;
	pebs->approach = (struct timer){.fire = on_approach, .state = pebs};
	pebs->afterthought = (struct timer){.fire = pebs_afterthought, .state = pebs};
}

UNIT(pebs_unit, .name = "PEBS", .present = has_pebs, .state_size = sizeof(struct pebs),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .retired = pebs_retired,
     .access = pebs_access);
