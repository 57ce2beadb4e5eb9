/* Sorts instructions into the few kinds that the model cares about, and predicts branches. */
#include <string.h>

#include "sim/core/core.h"

#define LOCK_PREFIX 0xf0
#define MODRM_REG BITS(5, 3)
#define MODRM_MOD BITS(7, 6)

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64,       0x65,
	                                 0x66, 0x67, 0xf2, 0xf3, LOCK_PREFIX};

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

/* A far transfer can change the CPL, so the model must always see it. */
static uint32_t branch_tag(enum branch_type type)
{
	return field_put(type, TAG_BRANCH) | (type >= BRANCH_FAR ? TAG_ALWAYS : 0);
}

static uint32_t two_byte_tag(uint8_t opcode)
{
	switch (opcode) {
	case 0x05: /* SYSCALL */
	case 0x07: /* SYSRET */
	case 0x34: /* SYSENTER */
	case 0x35: /* SYSEXIT */
		return branch_tag(BRANCH_FAR);
	case 0x08: /* INVD */
	case 0x09: /* WBINVD */
		return TAG_FLUSHES_CACHES | TAG_ALWAYS;
	case 0x22: /* MOV to a control register */
		return TAG_FLUSHES_TLB | TAG_ALWAYS;
	case 0xc3: /* MOVNTI */
		return TAG_STREAMING;
	case 0x80 ... 0x8f:
		return branch_tag(BRANCH_CONDITIONAL);
	default:
		return 0;
	}
}

static uint32_t opcode_tag(uint8_t opcode, uint8_t next)
{
	static const enum branch_type group_five[8] = {
	        [2] = BRANCH_INDIRECT_CALL,
	        [3] = BRANCH_FAR,
	        [4] = BRANCH_INDIRECT_JUMP,
	        [5] = BRANCH_FAR,
	};

	switch (opcode) {
	case 0x0f:
		return two_byte_tag(next);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* LOOP, JRCXZ */
		return branch_tag(BRANCH_CONDITIONAL);
	case 0x86 ... 0x87: /* XCHG with memory locks by itself */
		return field_get(next, MODRM_MOD) == 3 ? 0 : TAG_LOCKED;
	case 0xc2 ... 0xc3:
		return branch_tag(BRANCH_RETURN);
	case 0xca ... 0xcb:
		return branch_tag(BRANCH_FAR);
	case 0xcf:
		return branch_tag(BRANCH_IRET);
	case 0xe8:
		return branch_tag(BRANCH_RELATIVE_CALL);
	case 0xe9:
	case 0xeb:
		return branch_tag(BRANCH_RELATIVE_JUMP);
	case 0xff:
		return branch_tag(group_five[field_get(next, MODRM_REG)]);
	default:
		return 0;
	}
}

uint32_t instruction_tag(const uint8_t *bytes, unsigned length, unsigned cpl)
{
	/* It lets a guest tell cycles from instructions, and compilers hardly ever emit it. */
	static const uint8_t short_multiply[] = {0x66, 0x0f, 0xaf};
	uint32_t tag = field_put(length, TAG_LENGTH) | field_put(cpl, TAG_CPL);
	unsigned i = 0;

	for (; i < length && is_prefix(bytes[i]); i++)
		if (bytes[i] == LOCK_PREFIX)
			tag |= TAG_LOCKED;
	if (i < length)
		tag |= opcode_tag(bytes[i], i + 1 < length ? bytes[i + 1] : 0);
	if (length > sizeof(short_multiply) &&
	    !memcmp(bytes, short_multiply, sizeof(short_multiply)))
		tag |= TAG_SLOW | TAG_ALWAYS;
	return tag;
}

/* Two-bit counters for conditional branches, the last target for indirect ones. */
bool predictor_misses(struct predictor *predictor, const struct branch *branch)
{
	uint8_t *confidence = &predictor->confidence[branch->from % sizeof(predictor->confidence)];
	uint64_t *target = &predictor->targets[branch->from % G_N_ELEMENTS(predictor->targets)];
	bool missed = false;

	if (branch->type == BRANCH_CONDITIONAL) {
		missed = (*confidence >= 2) != branch->taken;
		*confidence = CLAMP(*confidence + (branch->taken ? 1 : -1), 0, 3);
	} else if (branch->type == BRANCH_INDIRECT_JUMP || branch->type == BRANCH_INDIRECT_CALL) {
		missed = *target != branch->to;
		*target = branch->to;
	}
	return missed;
}
