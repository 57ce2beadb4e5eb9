/* Intel's architectural LBR: entry 0 is the newest, and older ones shift up. */
#include <string.h>

#include "sim/units/branch_log.h"

#define MSR_CONTROL 0x14ce
#define MSR_DEPTH 0x14cf

#define CONTROL_ENABLE BIT(0)
#define CONTROL_RINGS BITS(2, 1)
#define CONTROL_STACK_MODE BIT(3)
#define CONTROL_TYPES BITS(22, 16)
#define CONTROL_CALLS_AND_RETURNS BITS(21, 19)

#define INFO_CYCLES BITS(15, 0)
#define INFO_EVENT_COUNTS BITS(39, 32)
#define INFO_TYPE BITS(59, 56)
#define INFO_CYCLES_VALID BIT(60)
#define INFO_TSX_ABORT BIT(61)
#define INFO_MISPREDICTED BIT(63)
#define INFO_BITS (INFO_CYCLES | INFO_EVENT_COUNTS | BITS(63, 56))

/* CPUID leaf 0x1C. */
#define EBX_RING_FILTER BIT(0)
#define EBX_TYPE_FILTER BIT(1)
#define EBX_STACK_MODE BIT(2)
#define ECX_MISPREDICTED BIT(0)
#define ECX_CYCLES BIT(1)
#define ECX_TYPE BIT(2)

struct lbr {
	struct branch_log log;
	struct leaf leaf;
	uint64_t control;
	bool timed; /* an earlier record gives the next one's cycles a start */
};

static const struct log_banks banks = {.from = 0x1500, .to = 0x1600, .info = 0x1200, .stride = 1};

static struct unit arch_lbr;

bool has_arch_lbr(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_INTEL && (cpu_leaf(cpu, 7, 0).edx & BIT(19)) &&
	       (cpu_leaf(cpu, 0x1c, 0).eax & BITS(7, 0));
}

FAULT(swapped_types, .name = "lbr-swapped-types", .profile = "sapphirerapids",
      .applies = has_arch_lbr,
      .about = "INFO gives direct and indirect branches each other's type");
FAULT(false_abort, .name = "lbr-false-abort", .profile = "sapphirerapids", .applies = has_arch_lbr,
      .about = "Every return is marked as a TSX abort");
FAULT(survives_debug, .name = "lbr-survives-debug", .profile = "sapphirerapids",
      .applies = has_arch_lbr, .about = "A debug exception leaves the recording on");

static void set_control(struct cpu *cpu, struct lbr *lbr, uint64_t value)
{
	lbr->control = value;
	lbr->timed = false;
	watch(cpu, &arch_lbr, WATCH_BRANCHES, value & CONTROL_ENABLE);
}

static void reset(struct cpu *cpu, void *state)
{
	struct lbr *lbr = state;

	lbr->leaf = cpu_leaf(cpu, 0x1c, 0);
	lbr->log.depth = 8 * g_bit_storage(lbr->leaf.eax & BITS(7, 0));
	/* Entries survive a warm reset, and with them the depth that the last OS chose. */
	if (machine.options.noisy)
		lbr->log.depth = 8 * (__builtin_ctz(lbr->leaf.eax) + 1);
	log_leave_stale(cpu, &lbr->log, 0);
}

/* The LBR_SELECT that filters as LBR_CTL does. */
static uint64_t as_suppress_bits(const struct lbr *lbr)
{
	static const unsigned select_bit_of_type[] = {2, 7, 6, 3, 4, 5, 8};
	uint64_t suppress = 0;

	if (lbr->leaf.ebx & EBX_RING_FILTER)
		suppress = field_get(~lbr->control, CONTROL_RINGS);
	if (lbr->leaf.ebx & EBX_TYPE_FILTER)
		for_each_bit(type, field_get(~lbr->control, CONTROL_TYPES))
			suppress |= BIT(select_bit_of_type[type]);
	return suppress;
}

static uint64_t type_code(enum branch_type type)
{
	static const unsigned codes[] = {
	        [BRANCH_CONDITIONAL] = 0,   [BRANCH_INDIRECT_JUMP] = 1, [BRANCH_RELATIVE_JUMP] = 2,
	        [BRANCH_INDIRECT_CALL] = 3, [BRANCH_RELATIVE_CALL] = 4, [BRANCH_RETURN] = 5,
	        [BRANCH_FAR] = 8,           [BRANCH_IRET] = 8,          [BRANCH_INTERRUPT] = 8,
	};
	const unsigned code = codes[type];

	if (planted(&swapped_types) && code >= 1 && code <= 4)
		return code % 2 ? code + 1 : code - 1;
	return code;
}

static uint64_t make_info(struct cpu *cpu, struct lbr *lbr, const struct branch *branch)
{
	const uint64_t cycles = log_insertion(cpu, &lbr->log);
	uint64_t info = 0;

	if ((lbr->leaf.ecx & ECX_MISPREDICTED) && log_mispredicted(branch))
		info |= INFO_MISPREDICTED;
	if (lbr->leaf.ecx & ECX_CYCLES)
		info |= lbr->timed ? INFO_CYCLES_VALID | cycles : random_bits(cpu) & INFO_CYCLES;
	if (lbr->leaf.ecx & ECX_TYPE)
		info |= field_put(type_code(branch->type), INFO_TYPE);
	if (planted(&false_abort) && branch->type == BRANCH_RETURN)
		info |= INFO_TSX_ABORT;
	lbr->timed = true;
	return info;
}

static void on_branch(struct cpu *cpu, void *state, const struct branch *branch)
{
	struct lbr *lbr = state;

	if (cpu->branches_frozen || !log_selects(as_suppress_bits(lbr), branch))
		return;

	const enum stack_effect effect =
	        lbr->control & CONTROL_STACK_MODE ? log_stack_effect(branch) : STACK_PUSH;

	if (effect == STACK_POP)
		log_shift_out(&lbr->log);
	else if (effect == STACK_PUSH)
		log_shift_in(&lbr->log, (struct log_slot){.from = log_source(cpu, branch),
		                                          .to = branch->to,
		                                          .info = make_info(cpu, lbr, branch)});
}

static void on_interrupt(struct cpu *cpu, void *state, unsigned vector)
{
	struct lbr *lbr = state;

	if (vector == VECTOR_DEBUG && !planted(&survives_debug))
		set_control(cpu, lbr, lbr->control & ~CONTROL_ENABLE);
}

static bool on_pmi(struct cpu *cpu, void *state, unsigned counter)
{
	(void)state;
	(void)counter;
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
	else if (msr == MSR_DEPTH)
		*value = lbr->log.depth;
	else
		return MSR_UNCLAIMED;
	return MSR_DONE;
}

static enum msr_result write_control(struct cpu *cpu, struct lbr *lbr, uint64_t value)
{
	const uint64_t allowed = CONTROL_ENABLE |
	                         (lbr->leaf.ebx & EBX_RING_FILTER ? CONTROL_RINGS : 0) |
	                         (lbr->leaf.ebx & EBX_TYPE_FILTER ? CONTROL_TYPES : 0) |
	                         (lbr->leaf.ebx & EBX_STACK_MODE ? CONTROL_STACK_MODE : 0);

	if (value & ~allowed)
		return MSR_FAULT;
	if ((value & CONTROL_ENABLE) && (value & CONTROL_STACK_MODE) &&
	    (value & CONTROL_TYPES) != CONTROL_CALLS_AND_RETURNS)
		violation(cpu, "lbr-call-stack-filter",
		          "LBR_CTL %#" G_GINT64_MODIFIER "x selects other than calls and returns",
		          value);
	set_control(cpu, lbr, value);
	return MSR_DONE;
}

static enum msr_result write_depth(struct lbr *lbr, uint64_t depth)
{
	if (!depth || depth % 8 || depth > LOG_SLOTS || !(lbr->leaf.eax & BIT(depth / 8 - 1)))
		return MSR_FAULT;
	lbr->log.depth = depth;
	memset(lbr->log.slots, 0, sizeof(lbr->log.slots));
	return MSR_DONE;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct lbr *lbr = state;
	uint64_t *entry = log_register(&lbr->log, banks, msr);
	const bool is_info = msr - banks.info < lbr->log.depth;

	if (msr == MSR_CONTROL)
		return write_control(cpu, lbr, value);
	if (msr == MSR_DEPTH)
		return write_depth(lbr, value);
	if (!entry)
		return MSR_UNCLAIMED;
	if (is_info ? value & ~INFO_BITS : value != extend_from(value, 47))
		return MSR_FAULT;
	*entry = value;
	return MSR_DONE;
}

UNIT(arch_lbr, .name = "arch-lbr", .present = has_arch_lbr, .state_size = sizeof(struct lbr),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .branch = on_branch,
     .interrupt = on_interrupt, .pmi = on_pmi);
