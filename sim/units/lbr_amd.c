/* AMD's LbrExtV2: entry 0 is the newest, and each entry says whether it is valid. */
#include "sim/units/branch_log.h"

#define MSR_SELECT 0xc000010e
#define MSR_CONTROL 0xc000010f

#define CONTROL_ENABLE BIT(6)

#define FROM_MISPREDICTED BIT(63)
#define TO_ADDRESS BITS(60, 0)
#define TO_RESERVED BIT(61)
#define TO_SPECULATIVE BIT(62)
#define TO_VALID BIT(63)

/* Erratum 1452 gives no rate. This one puts a stray in most stacks, and never two together. */
#define RECORDS_PER_STRAY 11

struct lbr {
	struct branch_log log;
	uint64_t control, select;
	uint64_t records;
};

static const struct log_banks banks = {.from = 0xc0010300, .to = 0xc0010301, .stride = 2};

static struct unit amd_lbr;

bool has_amd_lbr(const struct cpu *cpu)
{
	const struct leaf leaf = cpu_leaf(cpu, 0x80000022, 0);

	return cpu->id.vendor == VENDOR_AMD && (leaf.eax & BIT(1)) && (leaf.ebx & BITS(9, 4));
}

static bool has_erratum_1452(const struct cpu *cpu)
{
	return has_amd_lbr(cpu) && cpu->id.family == 0x19 && cpu->id.model >> 4 == 1;
}

FAULT(unmarked_strays, .name = "lbr-unmarked-strays", .profile = "zen4",
      .applies = has_erratum_1452,
      .about = "The non-branches that erratum 1452 records lack the bit that marks them");
FAULT(enable_shifts, .name = "lbr-enable-shifts", .profile = "zen4", .applies = has_amd_lbr,
      .about = "Turning the recording on loses the newest record");

static void set_control(struct cpu *cpu, struct lbr *lbr, uint64_t value)
{
	if (planted(&enable_shifts) && value & CONTROL_ENABLE)
		log_shift_out(&lbr->log);
	lbr->control = value;
	watch(cpu, &amd_lbr, WATCH_BRANCHES, value & CONTROL_ENABLE);
}

static void reset(struct cpu *cpu, void *state)
{
	struct lbr *lbr = state;

	lbr->log.depth = field_get(cpu_leaf(cpu, 0x80000022, 0).ebx, BITS(9, 4));
	log_leave_stale(cpu, &lbr->log, TO_VALID);
	if (machine.options.noisy)
		lbr->select = random_bits(cpu) & SUPPRESS_BITS;
}

static void insert(struct cpu *cpu, struct lbr *lbr, uint64_t from, bool mispredicted, uint64_t to,
                   uint64_t flags)
{
	log_insertion(cpu, &lbr->log);
	log_shift_in(&lbr->log,
	             (struct log_slot){.from = field_replace(from, FROM_MISPREDICTED, mispredicted),
	                               .to = (to & TO_ADDRESS) | flags});
}

static void on_branch(struct cpu *cpu, void *state, const struct branch *branch)
{
	struct lbr *lbr = state;

	if (cpu->branches_frozen || !log_selects(lbr->select, branch))
		return;
	if (++lbr->records % RECORDS_PER_STRAY == 0 && has_erratum_1452(cpu))
		insert(cpu, lbr, branch->from - 1, false, branch->from,
		       planted(&unmarked_strays) ? TO_VALID : TO_VALID | TO_RESERVED);
	insert(cpu, lbr, log_source(cpu, branch), log_mispredicted(branch), branch->to,
	       machine.options.noisy && random_below(cpu, 2) ? TO_VALID | TO_SPECULATIVE
	                                                     : TO_VALID);
}

static bool on_pmi(struct cpu *cpu, void *state, unsigned counter)
{
	(void)state;
	(void)counter;
	if (cpu_leaf(cpu, 0x80000022, 0).eax & BIT(2))
		cpu->branches_frozen |= log_freezes(cpu);
	return false;
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	struct lbr *lbr = state;
	const uint64_t *entry = log_register(&lbr->log, banks, msr);

	(void)cpu;
	if (entry)
		*value = *entry;
	else if (msr == MSR_CONTROL)
		*value = lbr->control;
	else if (msr == MSR_SELECT)
		*value = lbr->select;
	else
		return MSR_UNCLAIMED;
	return MSR_DONE;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct lbr *lbr = state;
	uint64_t *entry = log_register(&lbr->log, banks, msr);

	if (entry)
		*entry = value;
	else if (msr == MSR_CONTROL && !(value & ~CONTROL_ENABLE))
		set_control(cpu, lbr, value);
	else if (msr == MSR_SELECT && !(value & ~SUPPRESS_BITS))
		lbr->select = value;
	else
		return msr == MSR_CONTROL || msr == MSR_SELECT ? MSR_FAULT : MSR_UNCLAIMED;
	return MSR_DONE;
}

UNIT(amd_lbr, .name = "amd-lbr", .present = has_amd_lbr, .state_size = sizeof(struct lbr),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .branch = on_branch,
     .pmi = on_pmi);
