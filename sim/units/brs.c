/* Zen3's branch sampling: an overflow starts the recording, and its NMI waits for 16 branches. */
#include "sim/units/branch_log.h"

#define MSR_CONTROL 0xc000010f

#define CONTROL_ENABLE BIT(2)
#define CONTROL_ONES BITS(4, 3)
#define CONTROL_VALID BIT(5)
#define CONTROL_NEXT BITS(19, 16)
#define CONTROL_COUNTER BITS(26, 24)
#define CONTROL_BITS (BITS(5, 2) | CONTROL_NEXT | CONTROL_COUNTER)

#define TO_RESERVED BITS(63, 61)
#define DEPTH 16

struct brs {
	struct branch_log log;
	uint64_t control;
	bool holding; /* the NMI */
};

static const struct log_banks banks = {.from = 0xc0010300, .to = 0xc0010301, .stride = 2};

static struct unit brs_unit;

bool has_brs(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_AMD && cpu->id.family == 0x19 && !has_amd_lbr(cpu) &&
	       (cpu_leaf(cpu, 0x80000008, 0).ebx & BIT(31));
}

FAULT(early_nmi, .name = "lbr-brs-early-nmi", .profile = "zen3", .applies = has_brs,
      .about = "BRS lets its NMI go after half of its branches");

FAULT(stuck_offset, .name = "lbr-brs-offset-stuck", .profile = "zen3", .applies = has_brs,
      .about = "BRS's index of the next entry always reads as 0");

static void reset(struct cpu *cpu, void *state)
{
	struct brs *brs = state;

	brs->log.depth = DEPTH;
	brs->control = machine.options.noisy ? CONTROL_ONES | CONTROL_VALID : CONTROL_ONES;
	log_leave_stale(cpu, &brs->log, 0);
}

static void hold(struct cpu *cpu, struct brs *brs, bool holding)
{
	const bool releases = brs->holding && !holding;

	brs->holding = holding;
	watch(cpu, &brs_unit, WATCH_BRANCHES, holding);
	if (releases)
		raise_pmi(cpu);
}

static bool on_pmi(struct cpu *cpu, void *state, unsigned counter)
{
	struct brs *brs = state;

	if (!(brs->control & CONTROL_ENABLE) || counter != field_get(brs->control, CONTROL_COUNTER))
		return false;
	hold(cpu, brs, true);
	return true;
}

static void on_branch(struct cpu *cpu, void *state, const struct branch *branch)
{
	struct brs *brs = state;
	const uint64_t slot = field_get(brs->control, CONTROL_NEXT);

	brs->log.slots[slot].from = log_source(cpu, branch);
	brs->log.slots[slot].to = field_replace(branch->to, TO_RESERVED, random_bits(cpu));
	brs->control = field_replace(brs->control, CONTROL_NEXT, slot + 1) | CONTROL_VALID;
	if (slot + 1 == (planted(&early_nmi) ? DEPTH / 2 : DEPTH)) {
		brs->control &= ~CONTROL_ENABLE;
		hold(cpu, brs, false);
	}
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	struct brs *brs = state;
	const uint64_t *source =
	        msr == MSR_CONTROL ? &brs->control : log_register(&brs->log, banks, msr);

	(void)cpu;
	if (!source)
		return MSR_UNCLAIMED;
	*value = *source;
	if (msr == MSR_CONTROL && planted(&stuck_offset))
		*value &= ~CONTROL_NEXT;
	return MSR_DONE;
}

static enum msr_result write_control(struct cpu *cpu, struct brs *brs, uint64_t value)
{
	if (value & ~CONTROL_BITS)
		return MSR_FAULT;
	if ((value & CONTROL_ONES) != CONTROL_ONES)
		violation(cpu, "brs-control-ones",
		          "bits 4:3 of DebugExtnCfg must be written as 11b");
	brs->control = value;
	if (!(value & CONTROL_ENABLE))
		hold(cpu, brs, false);
	return MSR_DONE;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct brs *brs = state;
	uint64_t *entry = log_register(&brs->log, banks, msr);

	if (msr == MSR_CONTROL)
		return write_control(cpu, brs, value);
	if (!entry)
		return MSR_UNCLAIMED;
	*entry = value;
	return MSR_DONE;
}

UNIT(brs_unit, .name = "brs", .present = has_brs, .state_size = sizeof(struct brs), .reset = reset,
     .read_msr = read_msr, .write_msr = write_msr, .branch = on_branch, .pmi = on_pmi);
