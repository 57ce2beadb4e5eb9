/* One branch record: as the registers hold it, and decoded to the same form for every CPU. */
#pragma once

#include "pmu/branch/pure/caps.h"
#include "pmu/branch/pure/registers.h"

struct branch_record {
	uint64_t from, to, info;
};

enum branch_type {
	BRANCH_TYPE_UNKNOWN,
	BRANCH_CONDITIONAL,
	BRANCH_JUMP,
	BRANCH_INDIRECT_JUMP,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_FAR, /* interrupts, exceptions, system calls and the returns from them too */
	BRANCH_TYPES,
};

/* Numbered as LbrExtV2 and perf number them. */
enum branch_path {
	BRANCH_PATH_UNKNOWN,
	BRANCH_PATH_WRONG,
	BRANCH_PATH_NOT_SPECULATIVE,
	BRANCH_PATH_SPECULATIVE,
};

struct branch_entry {
	uint64_t from, to;
	enum branch_type type;
	enum branch_path path;
	uint16_t cycles; /* core clocks since the record before; it saturates */
	bool mispredicted, in_tsx, tsx_abort;
	bool has_cycles, has_mispredict, has_tsx_flags;
};

enum branch_content {
	BRANCH_RECORD_VALID,
	BRANCH_RECORD_EMPTY,
	BRANCH_RECORD_NOT_A_BRANCH, /* erratum 1452 */
};

static inline enum branch_content branch_record_content(const struct branch_caps *caps,
                                                        const struct branch_record *record)
{
	if (caps->kind == BRANCH_KIND_AMD_V2) {
		if (record->to & AMD_LBR_TO_NOT_A_BRANCH)
			return BRANCH_RECORD_NOT_A_BRANCH;
		return record->to & AMD_LBR_TO_PATH ? BRANCH_RECORD_VALID : BRANCH_RECORD_EMPTY;
	}
	if (caps->kind == BRANCH_KIND_BRS && record->to == BRS_STALE)
		return BRANCH_RECORD_EMPTY;
	return record->from ? BRANCH_RECORD_VALID : BRANCH_RECORD_EMPTY;
}

/* `record->from` has been through lbr_from_after_read(). Format 0 gives 32-bit offsets. */
struct branch_entry branch_record_decode(const struct branch_caps *caps,
                                         const struct branch_record *record);

/*
 * The FROM sign-extension quirk. Format 4 without TSX captures 0 in bits 62:61, yet WRMSR faults
 * unless they are copies of the sign, and RDMSR then gives those copies back. On any other CPU
 * both steps leave the value alone.
 */
static inline uint64_t lbr_from_before_write(const struct branch_caps *caps, uint64_t from)
{
	return caps->from_quirk ? from | ((from << 2) & LBR_QUIRK_BITS) : from;
}

static inline uint64_t lbr_from_after_read(const struct branch_caps *caps, uint64_t from)
{
	return caps->from_quirk ? from & ~LBR_QUIRK_BITS : from;
}

/* The third word of perf's struct perf_branch_entry. */
uint64_t branch_entry_perf_flags(const struct branch_entry *entry);

const char *branch_type_name(enum branch_type type);
const char *branch_path_name(enum branch_path path);
