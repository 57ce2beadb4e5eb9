/* A whole stack of branch records, on its way from the registers to decoded entries. */
#pragma once

#include "pmu/branch/pure/entry.h"

/*
 * The registers in the order of their MSR numbers, which is the cheapest to read in an NMI.
 * Intel: every FROM, then every TO, then every INFO. AMD: From and To in turn.
 */
struct branch_snapshot {
	uint64_t top; /* TOS, or BRS's control register; not filled for the other kinds */
	uint64_t registers[3 * BRANCH_MAX_DEPTH];
};

/* Where XSAVES puts architectural LBR, if it saves nothing else. It must be aligned to 64 bytes. */
struct branch_xsave_area {
	uint64_t untouched[64]; /* x87 and SSE state would go here */
	uint64_t xstate_bv, xcomp_bv, rest_of_header[6];
	uint64_t control, depth;
	struct branch_record last_event;
	struct branch_record at[BRANCH_MAX_DEPTH];
};

/* The records in use, newest first. */
struct branch_records {
	uint64_t top;
	unsigned count;
	struct branch_record at[BRANCH_MAX_DEPTH];
};

/* Decoded, newest first. */
struct branch_stack {
	unsigned count;
	unsigned non_branches;     /* dropped under erratum 1452 */
	unsigned handler_branches; /* the interrupt handler's own, dropped from the top */
	struct branch_entry at[BRANCH_MAX_DEPTH];
};

/* The bytes at the start of a snapshot that this CPU fills. */
size_t branch_snapshot_size(const struct branch_caps *caps);

/* How many slots can hold a record, and the slot of the one that is `age` from the newest. */
static inline unsigned branch_slots_in_use(const struct branch_caps *caps, uint64_t top)
{
	if (caps->kind != BRANCH_KIND_BRS)
		return caps->depth;
	if (!(top & BRS_VALID))
		return 0;
	return FIELD_GET(BRS_NEXT_INDEX, top) ?: caps->depth;
}

static inline unsigned branch_slot(const struct branch_caps *caps, uint64_t top, unsigned age)
{
	if (caps->kind == BRANCH_KIND_LEGACY)
		return (top - age) & (caps->depth - 1);
	if (caps->kind == BRANCH_KIND_BRS)
		return branch_slots_in_use(caps, top) - 1 - age;
	return age;
}

/* From one slot's MSR to the next one's. */
static inline unsigned branch_msr_stride(const struct branch_caps *caps)
{
	return caps->to_msr == caps->from_msr + 1 ? 2 : 1;
}

/* Whether TO is a register of its own. Format 0 packs it into FROM. */
static inline bool branch_has_to_msr(const struct branch_caps *caps)
{
	return caps->kind != BRANCH_KIND_LEGACY || caps->format != LBR_FORMAT_OFFSETS_32;
}

/* Appends a record as RDMSR gave it. False, and nothing added, if it marks the end of the stack. */
static inline bool branch_records_add(const struct branch_caps *caps,
                                      struct branch_records *records, struct branch_record record)
{
	record.from = lbr_from_after_read(caps, record.from);
	/* LbrExtV2 marks each entry, and promises nothing about those behind an empty one. */
	if (caps->kind != BRANCH_KIND_AMD_V2 &&
	    branch_record_content(caps, &record) == BRANCH_RECORD_EMPTY)
		return false;
	records->at[records->count++] = record;
	return true;
}

void branch_records_from_snapshot(const struct branch_caps *caps,
                                  const struct branch_snapshot *snapshot,
                                  struct branch_records *records);

void branch_records_from_xsave(const struct branch_caps *caps, const struct branch_xsave_area *area,
                               struct branch_records *records);

void branch_stack_decode(const struct branch_caps *caps, const struct branch_records *records,
                         struct branch_stack *stack);
