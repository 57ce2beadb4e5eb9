/*
 * XSAVES and XRSTORS: the header of the compacted area, and the one supervisor state that is
 * modelled, which is the architectural LBR's registers. The emulator moves x87, SSE and AVX state.
 */
#include "sim/core/core.h"
#include "sim/machine/leaves.h"

#define MSR_XSS 0xda0
#define MSR_LBR_CTL 0x14ce
#define MSR_LBR_DEPTH 0x14cf

#define HEADER_OFFSET 0x200
#define XFEATURE_AVX BIT(2)
#define AVX_BYTES 0x100
#define XCOMP_BV_COMPACTED BIT(63)
#define MOST_ENTRIES 64

struct header {
	uint64_t xstate_bv, xcomp_bv, reserved[6];
};

struct lbr_state {
	uint64_t control, depth, last_event[3];
	uint64_t entries[MOST_ENTRIES][3]; /* FROM, TO and INFO */
};

static const uint32_t entry_msrs[] = {0x1500, 0x1600, 0x1200};

static bool has_xsaves(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 0xd, 1).eax & XSAVE1_EAX_XSAVES;
}

static bool has_lbr_state(const struct cpu *cpu)
{
	return has_xsaves(cpu) && cpu_leaf(cpu, 0xd, 1).ecx & XFEATURE_LBR &&
	       cpu_leaf(cpu, 7, 0).edx & LEAF7_EDX_ARCH_LBR;
}

FAULT(short_save, .name = "lbr-xsaves-short", .profile = "sapphirerapids", .applies = has_lbr_state,
      .about = "XSAVES leaves out the oldest branch record");
FAULT(stale_restore, .name = "lbr-xrstors-stale", .profile = "sapphirerapids",
      .applies = has_lbr_state,
      .about = "XRSTORS of the initial state leaves the last task's branch records in place");

static size_t used_bytes(const struct lbr_state *state)
{
	return offsetof(struct lbr_state, entries) + state->depth * sizeof(state->entries[0]);
}

static uint64_t lbr_address(uint64_t area, const struct header *header)
{
	return area + HEADER_OFFSET + sizeof(*header) +
	       (header->xcomp_bv & XFEATURE_AVX ? AVX_BYTES : 0);
}

static void copy(struct cpu *cpu, uint64_t linear, void *data, size_t size, bool write)
{
	if (!guest_copy(linear, data, size, write))
		violation(cpu, "xsaves-area", "the area is not mapped at %#" G_GINT64_MODIFIER "x",
		          linear);
}

/* Returns false, and writes nothing, if the registers are in their initial state. */
static bool save_lbr(struct cpu *cpu, uint64_t linear)
{
	struct lbr_state state = {.control = peek_msr(cpu, MSR_LBR_CTL),
	                          .depth = peek_msr(cpu, MSR_LBR_DEPTH)};
	uint64_t in_use = state.control;

	for (unsigned i = 0; i < state.depth; i++)
		for (unsigned field = 0; field < G_N_ELEMENTS(entry_msrs); field++)
			in_use |= state.entries[i][field] = peek_msr(cpu, entry_msrs[field] + i);
	if (in_use)
		copy(cpu, linear, &state,
		     used_bytes(&state) - (planted(&short_save) ? sizeof(state.entries[0]) : 0),
		     true);
	return in_use;
}

static void save(struct cpu *cpu, uint64_t area, uint64_t requested)
{
	struct header header = {.xcomp_bv = XCOMP_BV_COMPACTED | requested};

	if (requested & XFEATURE_LBR && save_lbr(cpu, lbr_address(area, &header)))
		header.xstate_bv = XFEATURE_LBR;
	copy(cpu, area + HEADER_OFFSET, &header, offsetof(struct header, reserved), true);
}

/* The depth is never loaded: entries that were saved with another are cleared. */
static bool restore_lbr(struct cpu *cpu, uint64_t area, const struct header *header)
{
	const uint64_t depth = peek_msr(cpu, MSR_LBR_DEPTH);
	struct lbr_state state = {.depth = depth};

	if (header->xstate_bv & XFEATURE_LBR)
		copy(cpu, lbr_address(area, header), &state, used_bytes(&state), false);
	else if (planted(&stale_restore))
		return true;
	if (!poke_msr(cpu, MSR_LBR_CTL, state.control))
		return false;
	poke_msr(cpu, MSR_LBR_DEPTH, depth);
	for (unsigned i = 0; state.depth == depth && i < depth; i++)
		for (unsigned field = 0; field < G_N_ELEMENTS(entry_msrs); field++)
			poke_msr(cpu, entry_msrs[field] + i, state.entries[i][field]);
	return true;
}

static bool restore(struct cpu *cpu, uint64_t area, uint64_t requested, uint64_t enabled)
{
	struct header header = {0};
	uint64_t reserved = 0;

	copy(cpu, area + HEADER_OFFSET, &header, sizeof(header), false);
	for (size_t i = 0; i < G_N_ELEMENTS(header.reserved); i++)
		reserved |= header.reserved[i];
	if (reserved || (header.xcomp_bv & ~enabled) != XCOMP_BV_COMPACTED ||
	    header.xstate_bv & ~header.xcomp_bv)
		return false;
	return !(requested & XFEATURE_LBR) || restore_lbr(cpu, area, &header);
}

static bool execute(struct cpu *cpu, void *state G_GNUC_UNUSED, const struct xsaves *operands)
{
	const uint64_t enabled = operands->xcr0 | cpu->xss;

	if (operands->restore)
		return restore(cpu, operands->area, operands->requested & enabled, enabled);
	save(cpu, operands->area, operands->requested & enabled);
	return true;
}

static enum msr_result read_msr(struct cpu *cpu, void *state G_GNUC_UNUSED, uint32_t msr,
                                uint64_t *value)
{
	if (msr != MSR_XSS)
		return MSR_UNCLAIMED;
	*value = cpu->xss;
	return MSR_DONE;
}

static enum msr_result write_msr(struct cpu *cpu, void *state G_GNUC_UNUSED, uint32_t msr,
                                 uint64_t value)
{
	if (msr != MSR_XSS)
		return MSR_UNCLAIMED;
	if (value & ~(has_lbr_state(cpu) ? XFEATURE_LBR : 0))
		return MSR_FAULT;
	cpu->xss = value;
	return MSR_DONE;
}

UNIT(xsaves_unit, .name = "XSAVES", .present = has_xsaves, .read_msr = read_msr,
     .write_msr = write_msr, .xsaves = execute);
