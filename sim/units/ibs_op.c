/*
 * The IBS op engine: its control registers, its filters and its interrupt. One op is one
 * instruction.
 */
#include "sim/units/ibs.h"

#define MSR_CONTROL 0xc0011033
#define MSR_CONTROL2 0xc001103e

#define MAX_COUNT_LOW BITS(15, 0) /* in sixteens */
#define L3_MISS_ONLY BIT(16)
#define ENABLE BIT(17)
#define VALID BIT(18)
#define COUNT_OPS BIT(19)
#define MAX_COUNT_HIGH BITS(26, 20) /* not shifted */
#define COUNT_LOW BITS(51, 32)
#define COUNT BITS(58, 32)
#define LATENCY_THRESHOLD BITS(62, 59)
#define LATENCY_FILTER BIT(63)

#define DROP_LOW_HALF BIT(1)
#define DROP_HIGH_HALF BIT(2)
#define STREAMING_ONLY BIT(3)

#define MINIMUM_PERIOD 0x90
#define RANDOM_COUNTS 128
#define ECHO_CYCLES 400

static const struct {
	uint32_t msr, needs;
} sample_registers[OP_REGISTERS] = {
        [OP_RIP] = {0xc0011034, IBS_OP},
        [OP_DATA] = {0xc0011035, IBS_OP},
        [OP_DATA2] = {0xc0011036, IBS_OP},
        [OP_DATA3] = {0xc0011037, IBS_OP},
        [OP_LINEAR] = {0xc0011038, IBS_OP},
        [OP_PHYSICAL] = {0xc0011039, IBS_OP},
        [OP_TARGET] = {0xc001103b, IBS_BRANCH_TARGET},
        [OP_DATA4] = {0xc001103d, IBS_OP_DATA4},
};

struct op {
	struct ibs_engine engine;
	uint32_t caps;
	uint64_t control, control2; /* without the count */
	struct ibs_register registers[OP_REGISTERS];
	bool holding; /* `held` may yet fuse with the next instruction */
	struct instruction held;
};

static struct unit op_unit;

static bool has_wide_count(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_WIDE_COUNT;
}

static bool has_current_count(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_CURRENT_COUNT;
}

static bool has_latency_filter(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_LOAD_LATENCY;
}

static bool has_l3_filter(const struct cpu *cpu)
{
	return ibs_caps(cpu) & IBS_ZEN4;
}

static bool has_sibling(const struct cpu *cpu)
{
	return has_ibs_op(cpu) && cpu->index && cpu[-1].id.core == cpu->id.core;
}

FAULT(early, .name = "ibs-op-period", .about = "The op engine fires a quarter of its period early",
      .profile = "zen4", .applies = has_ibs_op);
FAULT(narrow, .name = "ibs-op-maxcnt-20", .about = "The op engine ignores MaxCnt bits 26:20",
      .profile = "zen4", .applies = has_wide_count);
FAULT(no_count, .name = "ibs-op-curcnt", .about = "The op engine's CurCnt reads 0",
      .profile = "zen4", .applies = has_current_count);
FAULT(lost, .name = "ibs-op-lost-nmi",
      .about = "One op sample in eight sets Val and raises nothing", .profile = "zen4",
      .applies = has_ibs_op);
FAULT(echo, .name = "ibs-op-double-nmi", .about = "Each op sample raises a second interrupt",
      .profile = "zen4", .applies = has_ibs_op);
FAULT(no_latency_filter, .name = "ibs-op-latency-filter",
      .about = "The load-latency filter is ignored", .profile = "zen5",
      .applies = has_latency_filter);
FAULT(no_l3_filter, .name = "ibs-op-l3-filter",
      .about = "The op engine's L3-miss filter is ignored", .profile = "zen4",
      .applies = has_l3_filter);

FAULT(overwrites, .name = "ibs-op-overwrites", .profile = "zen4", .applies = has_ibs_op,
      .about = "A write with Val set starts the op engine, which overwrites its sample");
FAULT(kernel_only, .name = "ibs-op-kernel-only", .profile = "zen4", .applies = has_ibs_op,
      .about = "Ops in ring 3 are tagged, but never sampled");
FAULT(uncounted, .name = "ibs-op-uncounted", .profile = "zen4", .applies = has_ibs_op,
      .about = "The core counters see no tagged op retire");
FAULT(biased, .name = "ibs-op-biased", .profile = "zen4", .applies = has_ibs_op,
      .about = "The tag slips to the next op whose address is a multiple of 4");
FAULT(runs_on, .name = "ibs-op-runs-on", .profile = "zen4", .applies = has_ibs_op,
      .about = "A write to OpCtl is lost while the engine counts, so it cannot be stopped");
FAULT(shared, .name = "ibs-op-shared", .profile = "zen4", .applies = has_sibling,
      .about = "The threads of a core reach one set of op registers");

static uint32_t max_count(uint64_t control)
{
	return field_get(control, MAX_COUNT_LOW) << 4 | (control & MAX_COUNT_HIGH);
}

static void resume(struct cpu *cpu, struct op *op)
{
	uint32_t limit = max_count(op->control);

	op->holding = false;
	if ((op->control & (planted(&overwrites) ? ENABLE : ENABLE | VALID)) != ENABLE ||
	    op->control2 & IBS_DISABLE || !limit)
		return;
	if (planted(&early))
		limit -= limit / 4;
	if (planted(&narrow))
		limit = (limit - 1) % BIT(20) + 1;
	op->engine.clock = op->control & COUNT_OPS ? cpu_instructions : cpu_cycles;
	ibs_run(cpu, &op->engine, limit);
}

static bool passes_latency_filter(struct cpu *cpu, const struct op *op,
                                  const struct instruction *tagged)
{
	const unsigned threshold =
	        (field_get(op->control, LATENCY_THRESHOLD) + 1) * IBS_LATENCY_STEP;
	const bool erratum_1606 = !(op->caps & IBS_CONTROL2) && !(op->control & L3_MISS_ONLY);

	if (!(op->control & LATENCY_FILTER) || planted(&no_latency_filter))
		return true;
	return tagged->loads &&
	       (tagged->access.latency > threshold || (erratum_1606 && !random_below(cpu, 4)));
}

static bool passes_filters(struct cpu *cpu, const struct op *op, const struct instruction *tagged)
{
	const bool missed_l3 =
	        (tagged->loads || tagged->stores) && tagged->access.source > SOURCE_L3;

	if (planted(&kernel_only) && cpu->cpl)
		return false;
	if (op->control & L3_MISS_ONLY && !missed_l3 && !planted(&no_l3_filter))
		return false;
	if (op->control2 & STREAMING_ONLY && !tagged->streaming)
		return false;
	if (op->control2 & (tagged->address >> 63 ? DROP_HIGH_HALF : DROP_LOW_HALF))
		return false;
	return passes_latency_filter(cpu, op, tagged);
}

static void finish(struct cpu *cpu, struct op *op, const struct instruction *tagged,
                   const struct branch *fused)
{
	const bool flushed = by_noise(cpu, 64);

	ibs_pause(cpu, &op->engine);
	count_event(cpu, EVENT_IBS_TAGGED);
	if (!flushed && !planted(&uncounted))
		count_event(cpu, EVENT_IBS_RETIRED);
	if (flushed || !passes_filters(cpu, op, tagged)) {
		op->engine.count = 1 + random_below(cpu, RANDOM_COUNTS - 1);
		resume(cpu, op);
		return;
	}
	ibs_op_record(cpu, op->registers, tagged, fused);
	for (unsigned i = 0; i < OP_REGISTERS; i++)
		op->registers[i].value =
		        ibs_stored(sample_registers[i].msr, op->registers[i].value);
	op->control |= VALID;
	/* The count restarts at random when the op is tagged, and runs until it retires. */
	op->engine.count = (random_below(cpu, RANDOM_COUNTS) +
	                    field_get(op->registers[OP_DATA].value, OP_DATA_TAG_TO_RETIRE)) %
	                   op->engine.limit;
	if (!planted(&lost) || random_below(cpu, 8))
		ibs_interrupt(cpu, &op->engine, 0);
	if (planted(&echo))
		ibs_interrupt(cpu, &op->engine, ECHO_CYCLES);
}

static void retired(struct cpu *cpu, void *state, const struct instruction *instruction)
{
	struct op *op = state;
	const struct branch *branch = &instruction->branch;

	if (planted(&biased) && !op->holding && instruction->address % 4)
		return;
	if (op->holding) {
		const bool fuses =
		        branch->type == BRANCH_CONDITIONAL && branch->from == op->held.branch.to;

		finish(cpu, op, &op->held, fuses ? branch : NULL);
	} else if (op->caps & IBS_FUSED_BRANCH && branch->type == NOT_A_BRANCH &&
	           !instruction->loads && !instruction->stores && by_noise(cpu, 2)) {
		op->holding = true;
		op->held = *instruction;
	} else {
		finish(cpu, op, instruction, NULL);
	}
}

static uint64_t control_bits(uint32_t caps)
{
	const uint64_t count = caps & IBS_WIDE_COUNT ? COUNT : COUNT_LOW;

	return MAX_COUNT_LOW | ENABLE | VALID | (caps & IBS_ZEN4 ? L3_MISS_ONLY : 0) |
	       (caps & IBS_COUNTS_OPS ? COUNT_OPS : 0) |
	       (caps & IBS_WIDE_COUNT ? MAX_COUNT_HIGH : 0) |
	       (caps & IBS_CURRENT_COUNT ? count : 0) |
	       (caps & IBS_LOAD_LATENCY ? LATENCY_THRESHOLD | LATENCY_FILTER : 0);
}

static enum msr_result write_control(struct cpu *cpu, struct op *op, uint64_t value)
{
	if (value & ~control_bits(op->caps))
		return MSR_FAULT;
	if (planted(&runs_on) && op->engine.running)
		return MSR_DONE;
	ibs_check_disable(cpu, &op->engine, value & ENABLE);
	if ((value & (ENABLE | VALID)) == ENABLE)
		ibs_check_counts(cpu, "ibs-op-count", field_get(value, COUNT), max_count(value),
		                 MINIMUM_PERIOD);
	ibs_pause(cpu, &op->engine);
	op->control = value & ~COUNT;
	op->engine.count = field_get(value, COUNT);
	resume(cpu, op);
	return MSR_DONE;
}

static enum msr_result write_control2(struct cpu *cpu, struct op *op, uint64_t value)
{
	if (value &
	    ~(IBS_DISABLE | (op->caps & IBS_ADDRESS_FILTER ? DROP_LOW_HALF | DROP_HIGH_HALF : 0) |
	      (op->caps & IBS_STREAMING_STORES ? STREAMING_ONLY : 0)))
		return MSR_FAULT;
	ibs_pause(cpu, &op->engine);
	op->control2 = value;
	resume(cpu, op);
	return MSR_DONE;
}

static struct ibs_register *sample_register(struct op *op, uint32_t msr)
{
	for (unsigned i = 0; i < OP_REGISTERS; i++)
		if (sample_registers[i].msr == msr && op->caps & sample_registers[i].needs)
			return &op->registers[i];
	return NULL;
}

static struct cpu *cpu_reached(struct cpu *cpu)
{
	return planted(&shared) && has_sibling(cpu) ? cpu - 1 : cpu;
}

static enum msr_result write_msr(struct cpu *cpu, void *state G_GNUC_UNUSED, uint32_t msr,
                                 uint64_t value)
{
	cpu = cpu_reached(cpu);
	struct op *op = unit_state(cpu, &op_unit);
	struct ibs_register *sample = sample_register(op, msr);

	value = ibs_stored(msr, value);
	if (msr == MSR_CONTROL)
		return write_control(cpu, op, value);
	if (msr == MSR_CONTROL2 && op->caps & IBS_CONTROL2)
		return write_control2(cpu, op, value);
	if (!sample)
		return MSR_UNCLAIMED;
	sample->value = value;
	return MSR_DONE;
}

static enum msr_result read_msr(struct cpu *cpu, void *state G_GNUC_UNUSED, uint32_t msr,
                                uint64_t *value)
{
	cpu = cpu_reached(cpu);
	struct op *op = unit_state(cpu, &op_unit);
	const struct ibs_register *sample = sample_register(op, msr);

	if (msr == MSR_CONTROL) {
		const uint32_t count = planted(&no_count) ? 0 : ibs_count(cpu, &op->engine);

		*value = (op->control | field_put(count, COUNT)) & control_bits(op->caps);
	} else if (msr == MSR_CONTROL2 && op->caps & IBS_CONTROL2) {
		*value = op->control2;
	} else if (sample) {
		*value = sample->value;
		if (!sample->filled && op->control & VALID)
			stats_unfilled_read(IRQ_IBS_OP);
	} else {
		return MSR_UNCLAIMED;
	}
	return MSR_DONE;
}

static void reset(struct cpu *cpu, void *state)
{
	struct op *op = state;

	op->engine = (struct ibs_engine){&op_unit, IRQ_IBS_OP, cpu_cycles};
	op->caps = ibs_caps(cpu);
	op->control = machine.options.noisy ? VALID | 0x1000 : 0; /* left by firmware */
}

UNIT(op_unit, .name = "IBS op", .present = has_ibs_op, .state_size = sizeof(struct op),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .retired = retired);
