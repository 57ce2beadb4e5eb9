/* Intel's core counter registers. */
#include "sim/units/intel_counters.h"

#include "sim/machine/leaves.h"
#include "sim/units/pebs_models.h"

#define MSR_COUNTER 0xc1
#define MSR_SELECT 0x186
#define MSR_FIXED 0x309
#define MSR_FIXED_CONTROL 0x38d
#define MSR_STATUS 0x38e
#define MSR_CONTROL 0x38f
#define MSR_STATUS_CLEAR 0x390
#define MSR_STATUS_SET 0x391
#define MSR_IN_USE 0x392
#define MSR_PEBS_ENABLE 0x3f1
#define MSR_FULL_COUNTER 0x4c1
#define MSR_V6_GENERAL 0x1900 /* blocks of four: the counter, then its select */
#define MSR_V6_FIXED 0x1980

#define RDPMC_METRICS 0x20000000
#define RDPMC_FIXED 0x40000000
#define SELECT_TSX_CHECKPOINT BIT(33)
#define IN_USE_INTERRUPT BIT(63)
#define DEBUGCTL_FREEZE_COUNTERS BIT(12)

#define FIRMWARE_FIXED (FIRST_FIXED + 1)
#define FIRMWARE_FIXED_FIELD BITS(7, 4)
#define FIXED_BOTH_RINGS 3

static const uint32_t stored_msrs[STORED_REGISTERS] = {
        [OFFCORE_0] = 0x1a6, [OFFCORE_1] = 0x1a7, [LOAD_LATENCY] = 0x3f6,
        [FRONT_END] = 0x3f7, [METRICS] = 0x329,   [FORCE_ABORT] = 0x10f,
};

enum kind {
	ABSENT,
	NARROW_COUNTER,
	COUNTER,
	SELECT,
	STORED,
	GLOBAL
};

struct location {
	enum kind kind;
	unsigned index;
};

static struct unit intel_unit;

static bool can_freeze(const struct cpu *cpu)
{
	return intel_perfmon_version(cpu) >= 2;
}

static bool has_in_use(const struct cpu *cpu)
{
	return intel_perfmon_version(cpu) >= 4;
}

FAULT(not_truncated, .name = "pmc-not-truncated",
      .about = "A written counter keeps the bits above its width (KVM before 6.6)",
      .profile = "skylake", .applies = has_intel_perfmon);
FAULT(no_sign_extension, .name = "pmc-no-sign-extension",
      .about = "A write through 0xC1 does not extend bit 31", .profile = "skylake",
      .applies = has_intel_perfmon);
FAULT(takes_anything, .name = "pmc-no-gp",
      .about = "A write that should fault is dropped without one", .profile = "skylake",
      .applies = has_intel_perfmon);
FAULT(no_enable, .name = "pmc-enable-faults", .about = "A write that enables a counter faults",
      .profile = "skylake", .applies = has_intel_perfmon);
FAULT(no_metrics_write, .name = "pmc-metrics-read-only",
      .about = "IA32_PERF_METRICS takes every write for 0", .profile = "sapphirerapids",
      .applies = has_intel_perfmon);
FAULT(no_metrics, .name = "pmc-no-metrics", .about = "IA32_PERF_METRICS is claimed, but faults",
      .profile = "sapphirerapids", .applies = has_intel_perfmon);
FAULT(stuck_select, .name = "pmc-stuck-select",
      .about = "The edge bit of counter 2's select stays 0", .profile = "skylake",
      .applies = has_intel_perfmon);
FAULT(fixed_not_in_use, .name = "pmc-in-use",
      .about = "IA32_PERF_GLOBAL_INUSE leaves out the fixed counters", .profile = "skylake",
      .applies = has_in_use);
FAULT(never_freezes, .name = "pmi-freeze-never",
      .about = "DEBUGCTL bit 12 can be set, but a PMI does not freeze the counters",
      .profile = "skylake", .applies = can_freeze);
FAULT(always_freezes, .name = "pmi-freeze-always",
      .about = "A PMI freezes the counters although DEBUGCTL bit 12 is clear", .profile = "skylake",
      .applies = can_freeze);

struct intel *intel_of(const struct cpu *cpu)
{
	return unit_state(cpu, &intel_unit);
}

static struct location locate_counter(const struct intel *intel, uint32_t msr)
{
	/*
	 * Version 6 is only known to keep the old addresses of the counters that older parts
	 * had.
	 */
	const unsigned general = intel->version >= 6 ? 8 : 12, fixed = intel->version >= 6 ? 4 : 8;
	const unsigned block = msr / 4 % 32;

	if (msr - MSR_COUNTER < general)
		return (struct location){NARROW_COUNTER, msr - MSR_COUNTER};
	if (msr - MSR_SELECT < general)
		return (struct location){SELECT, msr - MSR_SELECT};
	if (msr - MSR_FULL_COUNTER < general && intel->capabilities & CAPABILITY_FULL_WIDTH)
		return (struct location){COUNTER, msr - MSR_FULL_COUNTER};
	if (msr - MSR_FIXED < fixed)
		return (struct location){COUNTER, FIRST_FIXED + msr - MSR_FIXED};
	if (intel->version >= 6 && msr - MSR_V6_GENERAL < 4 * MAX_GENERAL && msr % 4 < 2)
		return (struct location){msr % 4 ? SELECT : COUNTER, block};
	if (intel->version >= 6 && msr - MSR_V6_FIXED < 4 * 8 && msr % 4 == 0)
		return (struct location){COUNTER, FIRST_FIXED + block};
	return (struct location){ABSENT};
}

static bool has_stored(const struct cpu *cpu, const struct intel *intel, unsigned index)
{
	if (index == METRICS && planted(&no_metrics))
		return false;
	if (index == METRICS)
		return intel->control_bits & STATUS_METRICS;
	if (index == FORCE_ABORT)
		return cpu_leaf(cpu, 7, 0).edx & LEAF7_EDX_FORCE_ABORT;
	return !intel->model->no_offcore;
}

static bool has_global(const struct cpu *cpu, const struct intel *intel, uint32_t msr)
{
	if (msr == MSR_CAPABILITIES)
		return cpu_leaf(cpu, 1, 0).ecx & LEAF1_ECX_PDCM;
	if (msr == MSR_FIXED_CONTROL)
		return intel->fixed_bits;
	if (msr == MSR_STATUS_SET || msr == MSR_IN_USE)
		return intel->version >= 4;
	if (msr == MSR_PEBS_ENABLE) /* with no PEBS behind it, it takes only 0 */
		return intel->version >= 2 && !has_ds_pebs(cpu);
	return intel->version >= 2 && msr >= MSR_STATUS && msr <= MSR_STATUS_CLEAR;
}

static struct location locate(const struct cpu *cpu, const struct intel *intel, uint32_t msr)
{
	const struct location location = locate_counter(intel, msr);

	if (location.kind != ABSENT && intel->counters->present & BIT(location.index))
		return location;
	for (unsigned i = 0; i < STORED_REGISTERS; i++)
		if (stored_msrs[i] == msr && has_stored(cpu, intel, i))
			return (struct location){STORED, i};
	return (struct location){has_global(cpu, intel, msr) ? GLOBAL : ABSENT};
}

static uint64_t interrupting(const struct counters *counters)
{
	uint64_t mask = 0;

	for_each_bit(i, counters->present)
		if (counters->all[i].select & SELECT_INTERRUPT)
			mask |= BIT(i);
	return mask;
}

static uint64_t in_use(const struct counters *counters)
{
	uint64_t bits = interrupting(counters) || counters->precise ? IN_USE_INTERRUPT : 0;

	for_each_bit(i, counters->present)
		if (counters->all[i].select & (i < FIRST_FIXED ? SELECT_EVENT : SELECT_ENABLE))
			bits |= BIT(i);
	return planted(&fixed_not_in_use) ? bits & ~BITS(39, FIRST_FIXED) : bits;
}

static uint64_t read_global(const struct cpu *cpu, const struct intel *intel, uint32_t msr)
{
	switch (msr) {
	case MSR_CAPABILITIES:
		return intel->capabilities;
	case MSR_FIXED_CONTROL:
		return intel->fixed_control;
	case MSR_STATUS:
		return counters_status(cpu, intel->counters);
	case MSR_CONTROL:
		return intel->counters->global_control;
	case MSR_IN_USE:
		return in_use(intel->counters);
	default:
		return 0;
	}
}

static uint64_t read_stored(const struct intel *intel, unsigned index)
{
	const struct counters *counters = intel->counters;

	return index == METRICS
	               ? topdown_metrics(&counters->topdown, counters->all[FIXED_SLOTS].value)
	               : intel->stored[index];
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	const struct intel *intel = state;
	const struct location at = locate(cpu, intel, msr);

	if (at.kind == ABSENT)
		return MSR_UNCLAIMED;
	counters_sync(cpu, intel->counters);
	if (at.kind == GLOBAL)
		*value = read_global(cpu, intel, msr);
	else if (at.kind == STORED)
		*value = read_stored(intel, at.index);
	else if (at.kind == SELECT)
		*value = intel->counters->all[at.index].select;
	else
		*value = intel->counters->all[at.index].value;
	return MSR_DONE;
}

/* These two return false for #GP. */
static bool write_global(struct cpu *cpu, struct intel *intel, uint32_t msr, uint64_t value)
{
	struct counters *counters = intel->counters;

	if (msr == MSR_FIXED_CONTROL && !(value & ~intel->fixed_bits)) {
		if (intel->firmware & BIT(FIRMWARE_FIXED) &&
		    (value & FIRMWARE_FIXED_FIELD) != (intel->fixed_control & FIRMWARE_FIXED_FIELD))
			violation(cpu, "pmc-firmware",
			          "fixed counter 1 was reprogrammed, but firmware is using it");
		intel->fixed_control = value;
	} else if (msr == MSR_CONTROL && !(value & ~intel->control_bits)) {
		counters->global_control = value;
		counters->status &= ~STATUS_CONDITION_CHANGED;
	} else if (msr == MSR_STATUS_CLEAR && !(value & ~intel->status_bits)) {
		counters_clear_status(cpu, counters, value);
	} else if (msr == MSR_STATUS_SET && !(value & ~intel->status_bits)) {
		counters_set_status(cpu, counters, value);
	} else {
		return msr == MSR_PEBS_ENABLE && !value;
	}
	counters->frozen = counters->status & STATUS_COUNTERS_FROZEN;
	return true;
}

static bool write_counter(struct cpu *cpu, struct intel *intel, struct location at, uint64_t value)
{
	struct counter *counter = &intel->counters->all[at.index];

	if (intel->firmware & BIT(at.index))
		violation(cpu, "pmc-firmware", "counter %u was written, but firmware is using it",
		          at.index);
	if (intel->counters->precise & intel->counters->running & BIT(at.index) &&
	    (at.kind != SELECT || (value & SELECT_ENABLE && value != counter->select)))
		violation(cpu, "pebs-running", "counter %u was changed while it records", at.index);
	if (at.kind == SELECT) {
		if (value & ~intel->select_bits || (value & SELECT_TSX_CHECKPOINT && at.index != 2))
			return false;
		counter->select =
		        planted(&stuck_select) && at.index == 2 ? value & ~SELECT_EDGE : value;
		return true;
	}
	if (at.kind == NARROW_COUNTER)
		value = planted(&no_sign_extension) ? (uint64_t)(uint32_t)value
		                                    : (uint64_t)(int32_t)value;
	else if (value & ~counter->width_mask)
		return false;
	counter->value = planted(&not_truncated) ? value : value & counter->width_mask;
	intel->written |= BIT(at.index);
	intel->counters->armed &= ~BIT(at.index);
	return true;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct intel *intel = state;
	const struct location at = locate(cpu, intel, msr);

	if (at.kind == ABSENT)
		return MSR_UNCLAIMED;
	if (planted(&no_enable) && at.kind == SELECT && value & SELECT_ENABLE)
		return MSR_FAULT;
	if (planted(&no_metrics_write) && msr == stored_msrs[METRICS])
		value = 0;
	counters_sync(cpu, intel->counters);
	if (at.kind == STORED && at.index == METRICS)
		topdown_set_metrics(&intel->counters->topdown, value,
		                    intel->counters->all[FIXED_SLOTS].value);
	else if (at.kind == STORED)
		intel->stored[at.index] = value;
	else if (at.kind == GLOBAL ? !write_global(cpu, intel, msr, value)
	                           : !write_counter(cpu, intel, at, value))
		return planted(&takes_anything) ? MSR_DONE : MSR_FAULT;
	intel_program(cpu, intel);
	return MSR_DONE;
}

static enum msr_result read_pmc(struct cpu *cpu, void *state, uint32_t selector, uint64_t *value)
{
	const struct intel *intel = state;
	const bool fixed = selector & RDPMC_FIXED;
	const uint32_t index = fixed ? selector - RDPMC_FIXED + FIRST_FIXED : selector;

	if (index < (fixed ? COUNTER_SLOTS : MAX_GENERAL))
		return counters_read_pmc(cpu, intel->counters, index, value);
	if (selector != RDPMC_METRICS || !has_stored(cpu, intel, METRICS))
		return MSR_FAULT;
	counters_sync(cpu, intel->counters);
	*value = read_stored(intel, METRICS);
	return MSR_DONE;
}

static void freeze(struct cpu *cpu, struct counters *counters)
{
	const struct intel *intel = unit_state(cpu, &intel_unit);
	const bool asked = cpu->debugctl & DEBUGCTL_FREEZE_COUNTERS;

	if (asked ? planted(&never_freezes) : !planted(&always_freezes))
		return;
	if (intel->version >= 4) {
		counters->status |= STATUS_COUNTERS_FROZEN;
		counters->frozen = true;
	} else if (intel->version >= 2) {
		counters->global_control = 0;
	}
}

static void unmasked(struct cpu *cpu, void *state)
{
	const struct intel *intel = state;

	if (intel->model->refires_on_unmask &&
	    intel->counters->status & interrupting(intel->counters))
		raise_pmi(cpu);
}

/*
 * Firmware has left an old overflow behind, and goes on counting cycles: on the last general
 * counter, and with an even seed on the fixed one too, as some servers' power management does.
 */
static void leave_firmware_state(struct cpu *cpu, struct intel *intel)
{
	struct counters *counters = intel->counters;
	const unsigned count = __builtin_popcount((uint32_t)counters->present);

	counters->status = STATUS_CONDITION_CHANGED | BIT(1);
	if (count < 4)
		return;
	intel->firmware = BIT(count - 1);
	counters->all[count - 1].select = SELECT_ENABLE | SELECT_KERNEL | SELECT_USER | 0x3c;
	if (machine.options.seed % 2 == 0 && counters->present & BIT(FIRMWARE_FIXED)) {
		intel->firmware |= BIT(FIRMWARE_FIXED);
		intel->fixed_control = field_put(FIXED_BOTH_RINGS, FIRMWARE_FIXED_FIELD);
		counters->global_control |= BIT(FIRMWARE_FIXED);
	}
	intel_program(cpu, intel);
}

static void reset(struct cpu *cpu, void *state)
{
	struct intel *intel = state;
	struct counters *counters = intel->counters = counters_of(cpu);

	intel->version = intel_perfmon_version(cpu);
	intel->model = intel_model(cpu);
	intel_enumerate(cpu, intel);
	counters->global_control = (uint32_t)counters->present;
	counters->masks_lvt = true;
	counters->raising = freeze;
	if (machine.options.noisy)
		leave_firmware_state(cpu, intel);
}

UNIT(intel_unit, .name = "Intel counters", .present = has_intel_perfmon,
     .state_size = sizeof(struct intel), .reset = reset, .read_msr = read_msr,
     .write_msr = write_msr, .read_pmc = read_pmc, .unmasked = unmasked);
