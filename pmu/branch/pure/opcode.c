#include "pmu/branch/pure/opcode.h"

#include <string.h>

#define LONGEST_INSTRUCTION 15

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64,
	                                 0x65, 0x66, 0x67, 0xf2, 0xf3};

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

/* `type`, if the displacement of `size` bytes at code[at] leads `distance` bytes from code[0]. */
static enum branch_type relative(enum branch_type type, const uint8_t *code, unsigned at,
                                 unsigned size, uint64_t distance)
{
	uint64_t displacement = 0;

	memcpy(&displacement, code + at, size);
	return at + size + sign_extend(displacement, 8 * size - 1) == distance ? type : BRANCH_FAR;
}

static enum branch_type classify(const uint8_t *code, uint64_t distance)
{
	unsigned at = 0;

	while (at < LONGEST_INSTRUCTION - 1 && is_prefix(code[at]))
		at++;

	const uint8_t opcode = code[at++];

	switch (opcode) {
	case 0x70 ... 0x7f: /* Jcc */
	case 0xe0 ... 0xe3: /* LOOPcc, JRCXZ */
		return relative(BRANCH_CONDITIONAL, code, at, 1, distance);
	case 0x0f:
		if ((code[at] & 0xf0) != 0x80)
			return BRANCH_FAR;
		return relative(BRANCH_CONDITIONAL, code, at + 1, 4, distance);
	case 0xeb:
		return relative(BRANCH_JUMP, code, at, 1, distance);
	case 0xe9:
		return relative(BRANCH_JUMP, code, at, 4, distance);
	case 0xe8:
		return relative(BRANCH_CALL, code, at, 4, distance);
	case 0xc2 ... 0xc3:
		return BRANCH_RETURN;
	case 0xff: /* the reg field of ModRM picks the operation */
		if (bits(code[at], 5, 3) == 2)
			return BRANCH_INDIRECT_CALL;
		return bits(code[at], 5, 3) == 4 ? BRANCH_INDIRECT_JUMP : BRANCH_FAR;
	default:
		return BRANCH_FAR;
	}
}

enum branch_type branch_type_from_code(const uint8_t code[BRANCH_CODE_BYTES],
                                       const struct branch_entry *entry)
{
	return classify(code, entry->to - entry->from);
}

/* The target tells the jump from the compare's own bytes, so the compare need not be decoded. */
unsigned branch_fused_offset(const uint8_t code[BRANCH_CODE_BYTES],
                             const struct branch_entry *entry)
{
	const uint64_t distance = entry->to - entry->from;

	if (classify(code, distance) != BRANCH_FAR)
		return 0;
	/* Backwards, since the compare's last byte can look like a prefix. */
	for (unsigned offset = LONGEST_INSTRUCTION; offset >= 2; offset--)
		if (classify(code + offset, distance - offset) == BRANCH_CONDITIONAL)
			return offset;
	return 0;
}
