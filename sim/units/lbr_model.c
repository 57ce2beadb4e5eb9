/* Intel's model-specific LBR: a ring with a top-of-stack register, in formats 0 to 7. */
#include <string.h>

#include "sim/units/branch_log.h"

#define MSR_SELECT 0x1c8
#define MSR_TOP 0x1c9

#define SELECT_INDIRECT_JUMPS BIT(6)
#define SELECT_RELATIVE_JUMPS BIT(7)
#define SELECT_STACK_MODE BIT(9)
#define SELECT_WITH_STACK (SUPPRESS_BITS | SELECT_STACK_MODE)

#define FLAG_MISPREDICTED BIT(63)
#define FLAGS_TSX BITS(62, 61)
#define TO_CYCLES BITS(63, 48)
#define INFO_CYCLES BITS(15, 0)

static const struct core {
	const char *models; /* a byte for each */
	uint64_t select_bits;
	unsigned depth;
	uint32_t from, to;
	bool coarse_jumps;  /* bits 6 and 7 also remove calls and returns */
	bool shared_select; /* between SMT siblings */
} cores[] = {
        {.models = "\x0f\x16\x17\x1d", .depth = 4, .from = 0x40, .to = 0x60},
        {.models = "\x1c\x26\x27\x35\x36", .depth = 8, .from = 0x40, .to = 0x60},
        {.models = "\x37\x4a\x4c\x4d\x5a",
         .depth = 8,
         .from = 0x40,
         .to = 0x60,
         .select_bits = SUPPRESS_BITS,
         .coarse_jumps = true},
        {.models = "\x1a\x1e\x1f\x2e\x25\x2c\x2f",
         .depth = 16,
         .from = 0x680,
         .to = 0x6c0,
         .select_bits = SUPPRESS_BITS,
         .coarse_jumps = true,
         .shared_select = true},
        {.models = "\x2a\x2d\x3a\x3e",
         .depth = 16,
         .from = 0x680,
         .to = 0x6c0,
         .select_bits = SUPPRESS_BITS},
        {.models = "\x3c\x3f\x45\x46\x3d\x47\x4f\x56",
         .depth = 16,
         .from = 0x680,
         .to = 0x6c0,
         .select_bits = SELECT_WITH_STACK},
        {.models = "\x57\x85",
         .depth = 8,
         .from = 0x680,
         .to = 0x6c0,
         .select_bits = SUPPRESS_BITS},
        {.models =
                 "\x4e\x5e\x55\x8e\x9e\xa5\xa6\x6a\x6c\x7d\x7e\x8c\x8d\xa7\x5c\x5f\x7a\x86\x96\x9c",
         .depth = 32,
         .from = 0x680,
         .to = 0x6c0,
         .select_bits = SELECT_WITH_STACK},
};

struct lbr {
	struct branch_log log;
	const struct core *core;
	struct log_banks banks;
	unsigned format;
	uint64_t top, select;
};

static struct unit model_lbr;

/* A guest's hypervisor keeps the MSRs to itself. */
static const struct core *core_of(const struct cpu *cpu)
{
	if (cpu->id.vendor != VENDOR_INTEL || cpu->id.family != 6 || !cpu->id.model ||
	    has_arch_lbr(cpu) || is_intel_guest(cpu))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(cores); i++)
		if (strchr(cores[i].models, (int)cpu->id.model))
			return &cores[i];
	return NULL;
}

bool has_model_lbr(const struct cpu *cpu)
{
	return core_of(cpu);
}

bool model_lbr_selects(const struct cpu *cpu, uint64_t bits)
{
	return core_of(cpu) && (core_of(cpu)->select_bits & bits) == bits;
}

static bool has_format_4_with_tsx(const struct cpu *cpu)
{
	return has_model_lbr(cpu) && intel_lbr_format(cpu) == 4 && has_tsx(cpu);
}

FAULT(stale_top, .name = "lbr-stale-top", .profile = "haswell", .applies = has_model_lbr,
      .about = "TOS reads as the slot before the newest");
FAULT(fixed_top, .name = "lbr-top-ignores-writes", .profile = "skylake", .applies = has_model_lbr,
      .about = "A write to TOS is dropped");
FAULT(quirk_with_tsx, .name = "lbr-quirk-with-tsx", .profile = "haswell-tsx",
      .applies = has_format_4_with_tsx,
      .about = "A write to FROM checks the TSX flags as sign bits, though the CPU has TSX");
FAULT(shared_filter, .name = "lbr-shared-filter", .profile = "skylake", .applies = has_model_lbr,
      .about = "A write to LBR_SELECT reaches every CPU");

static void reset(struct cpu *cpu, void *state)
{
	struct lbr *lbr = state;

	lbr->core = core_of(cpu);
	lbr->format = intel_lbr_format(cpu);
	lbr->log.depth = lbr->core->depth;
	lbr->banks = (struct log_banks){
	        .from = lbr->core->from,
	        .to = lbr->core->to,
	        .info = lbr->format == 5 || lbr->format == 7 ? 0xdc0 : 0,
	        .stride = 1,
	};
	log_leave_stale(cpu, &lbr->log, 0);
	if (machine.options.noisy) {
		lbr->top = random_below(cpu, lbr->log.depth);
		lbr->select = random_bits(cpu) & lbr->core->select_bits & SUPPRESS_BITS;
	}
}

static struct log_slot encode(const struct lbr *lbr, uint64_t from, const struct branch *branch,
                              uint64_t cycles)
{
	const uint64_t flag = log_mispredicted(branch) ? FLAG_MISPREDICTED : 0;
	const uint64_t to = branch->to;

	switch (lbr->format) {
	case 0:
		return (struct log_slot){.from = (from & BITS(31, 0)) | to << 32};
	case 3:
		return (struct log_slot){.from = (from & BITS(62, 0)) | flag, .to = to};
	case 4:
		return (struct log_slot){.from = (from & BITS(60, 0)) | flag, .to = to};
	case 5:
	case 7:
		return (struct log_slot){.from = from, .to = to, .info = flag | cycles};
	case 6:
		return (struct log_slot){.from = (from & BITS(62, 0)) | flag,
		                         .to = field_replace(to, TO_CYCLES, cycles)};
	default:
		return (struct log_slot){.from = from, .to = to};
	}
}

static uint64_t effective_select(const struct lbr *lbr)
{
	uint64_t select = lbr->select;

	if (lbr->core->coarse_jumps && (select & SELECT_INDIRECT_JUMPS))
		select |= BITS(5, 4);
	if (lbr->core->coarse_jumps && (select & SELECT_RELATIVE_JUMPS))
		select |= BIT(3);
	return select;
}

static void on_branch(struct cpu *cpu, void *state, const struct branch *branch)
{
	struct lbr *lbr = state;
	struct log_slot *slots = lbr->log.slots;
	const unsigned depth = lbr->log.depth;

	if (!(cpu->debugctl & DEBUG_CONTROL_RECORD) || cpu->branches_frozen ||
	    !log_selects(effective_select(lbr), branch))
		return;

	const enum stack_effect effect =
	        lbr->select & SELECT_STACK_MODE ? log_stack_effect(branch) : STACK_PUSH;

	if (effect == STACK_POP) {
		slots[lbr->top] = (struct log_slot){0};
		lbr->top = (lbr->top + depth - 1) % depth;
	} else if (effect == STACK_PUSH) {
		lbr->top = (lbr->top + 1) % depth;
		slots[lbr->top] =
		        encode(lbr, log_source(cpu, branch), branch, log_insertion(cpu, &lbr->log));
		log_age(&slots[(lbr->top + 1) % depth]);
	}
}

static void check_stack_mode(const struct cpu *cpu, const struct lbr *lbr)
{
	if (!(cpu->debugctl & DEBUG_CONTROL_RECORD) || !(lbr->select & SELECT_STACK_MODE))
		return;
	if (lbr->select < 0x3c4 || lbr->select > 0x3c6)
		violation(cpu, "lbr-call-stack-filter",
		          "LBR_SELECT %#" G_GINT64_MODIFIER "x is undefined", lbr->select);
	if (cpu->debugctl & DEBUG_CONTROL_FREEZE_RECORDS)
		violation(cpu, "lbr-call-stack-freeze", "a freeze can misplace a call stack's TOS");
}

static void on_debugctl(struct cpu *cpu, void *state)
{
	check_stack_mode(cpu, state);
	watch(cpu, &model_lbr, WATCH_BRANCHES, cpu->debugctl & DEBUG_CONTROL_RECORD);
}

static void stop_recording(struct cpu *cpu, void *state)
{
	cpu->debugctl &= ~DEBUG_CONTROL_RECORD;
	on_debugctl(cpu, state);
}

static void on_interrupt(struct cpu *cpu, void *state, unsigned vector)
{
	if (vector == VECTOR_DEBUG)
		stop_recording(cpu, state);
}

static bool on_pmi(struct cpu *cpu, void *state, unsigned counter)
{
	const bool early_bonnell = cpu->id.model == 0x1c && cpu->id.stepping < 10;

	(void)counter;
	if (!log_freezes(cpu) || early_bonnell)
		return false;
	if (field_get(cpu_leaf(cpu, 0xa, 0).eax, BITS(7, 0)) >= 4)
		cpu->branches_frozen = true;
	else
		stop_recording(cpu, state);
	return false;
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	struct lbr *lbr = state;
	const uint64_t *entry = log_register(&lbr->log, lbr->banks, msr);

	(void)cpu;
	if (entry)
		*value = *entry;
	else if (msr == MSR_TOP)
		*value = (lbr->top - planted(&stale_top)) % lbr->log.depth;
	else if (msr == MSR_SELECT && lbr->core->select_bits)
		*value = lbr->select;
	else
		return MSR_UNCLAIMED;
	return MSR_DONE;
}

/* The bits of FROM that a write need not make copies of bit 47. */
static uint64_t free_from_bits(const struct cpu *cpu, unsigned format)
{
	/* Without TSX, format 4 captures 0 in 62:61 and yet checks them as format 3 does. */
	if (format == 4 && has_tsx(cpu) && !planted(&quirk_with_tsx))
		return FLAG_MISPREDICTED | FLAGS_TSX;
	if (format == 3 || format == 4 || format == 6)
		return FLAG_MISPREDICTED;
	return format == 0 ? UINT64_MAX : 0;
}

static bool entry_takes(const struct cpu *cpu, const struct lbr *lbr, uint32_t msr, uint64_t value)
{
	const uint64_t bad_copies = value ^ extend_from(value, 47);

	if (msr - lbr->banks.from < lbr->log.depth)
		return !(bad_copies & ~free_from_bits(cpu, lbr->format));
	if (msr - lbr->banks.to < lbr->log.depth)
		return !bad_copies || lbr->format == 6;
	return !(value & ~(FLAG_MISPREDICTED | INFO_CYCLES | (lbr->format == 5 ? FLAGS_TSX : 0)));
}

static enum msr_result write_select(struct cpu *cpu, struct lbr *lbr, uint64_t value)
{
	if (value & ~lbr->core->select_bits)
		return MSR_FAULT;
	for_each_cpu(other)
		if (other == cpu || planted(&shared_filter) ||
		    (lbr->core->shared_select && other->id.core == cpu->id.core))
			((struct lbr *)unit_state(other, &model_lbr))->select = value;
	check_stack_mode(cpu, lbr);
	return MSR_DONE;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct lbr *lbr = state;
	uint64_t *entry = log_register(&lbr->log, lbr->banks, msr);

	if (msr == MSR_SELECT && lbr->core->select_bits)
		return write_select(cpu, lbr, value);
	if (!entry && msr != MSR_TOP)
		return MSR_UNCLAIMED;
	if (entry ? !entry_takes(cpu, lbr, msr, value) : value >= lbr->log.depth)
		return MSR_FAULT;
	if (entry)
		*entry = value;
	else if (!planted(&fixed_top))
		lbr->top = value;
	return MSR_DONE;
}

UNIT(model_lbr, .name = "lbr", .present = has_model_lbr, .state_size = sizeof(struct lbr),
     .reset = reset, .read_msr = read_msr, .write_msr = write_msr, .branch = on_branch,
     .debugctl = on_debugctl, .interrupt = on_interrupt, .pmi = on_pmi);
