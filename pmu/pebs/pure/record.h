/* One PEBS record, of any format. It is all inline, since the handler finds its fields with it. */
#pragma once

#include "pmu/pebs/pure/registers.h"

#define RECORD_INLINE static inline __attribute__((always_inline))

/* Formats 0 to 3, in qwords. The registers come first. */
enum {
	FIXED_RIP = 1,
	FIXED_STATUS = 18,
	FIXED_MEMORY,
	FIXED_EVENTING_IP = 22,
	FIXED_TSC = 24,
};

/* The basic group and the sizes of all groups, in qwords. */
enum {
	ADAPTIVE_IP = 1,
	ADAPTIVE_COUNTERS,
	ADAPTIVE_TSC,
	ADAPTIVE_BASIC_QWORDS,
	ADAPTIVE_MEMORY_QWORDS = 4,
	ADAPTIVE_REGISTER_QWORDS = 18,
	XMM_QWORDS = 32,
	BRANCH_QWORDS = 3,
};

enum {
	ARCH_IP,
	ARCH_COUNTERS,
	ARCH_TSC,
	ARCH_RETIRE_LATENCY,
	ARCH_SOURCE = 5,  /* of the memory group; the latency follows */
	ARCH_LBR_CTL = 1, /* of the branches' header */
	ARCH_DEPTH,
	ARCH_HEADER_QWORDS = 2,
	ARCH_BASIC_QWORDS = 6,
	ARCH_MEMORY_QWORDS = 8,
	ARCH_REGISTER_QWORDS = 20,
	ARCH_VECTOR_HEADER_QWORDS = 2,
	ARCH_BRANCH_HEADER_QWORDS = 6,
};

/* In the order of an adaptive record. */
enum pebs_register {
	PEBS_RFLAGS,
	PEBS_RIP,
	PEBS_RAX,
	PEBS_RCX,
	PEBS_RDX,
	PEBS_RBX,
	PEBS_RSP,
	PEBS_RBP,
	PEBS_RSI,
	PEBS_RDI,
	PEBS_R8,
	PEBS_REGISTERS = PEBS_R8 + 8,
};

struct pebs_record {
	size_t qwords;   /* with every fragment; 0 if it is malformed or cut short */
	bool is_padding; /* then it has nothing else */
	uint64_t groups; /* PEBS_GROUP_* */
	/* From format 3 those that caused it; before, the whole global status; in format 0, 0. */
	uint64_t counters;
	uint64_t ip;  /* the eventing IP; before format 2, the RIP */
	uint64_t tsc; /* 0 before format 3 */
	uint64_t address, source, latency;
	uint16_t retire_latency;
	const uint64_t *registers; /* see pebs_register() */
	const uint64_t *branches;  /* FROM, TO and INFO of each, the newest first */
	size_t branch_count;
	const uint64_t *xmm;
	const uint64_t *snapshot; /* of counters: their masks, a qword about metrics, and values */
	size_t snapshot_qwords;
};

RECORD_INLINE size_t pebs_fixed_qwords(unsigned format)
{
	if (format == 0)
		return FIXED_STATUS;
	if (format == PEBS_FORMAT_MEMORY)
		return FIXED_EVENTING_IP;
	return format == PEBS_FORMAT_EVENTING_IP ? FIXED_TSC : FIXED_TSC + 1;
}

RECORD_INLINE size_t pebs_branches_of(uint64_t groups)
{
	return groups & PEBS_GROUP_BRANCHES ? FIELD_GET(PEBS_BRANCHES_LESS_ONE, groups) + 1 : 0;
}

/* The size of a record that has those groups, and is in one piece. */
RECORD_INLINE size_t pebs_record_qwords(unsigned format, uint64_t groups)
{
	const bool arch = format == PEBS_FORMAT_ARCHITECTURAL;
	size_t qwords = arch ? ARCH_HEADER_QWORDS + ARCH_BASIC_QWORDS : ADAPTIVE_BASIC_QWORDS;

	if (format < PEBS_FORMAT_ADAPTIVE)
		return pebs_fixed_qwords(format);
	if (groups & PEBS_GROUP_MEMORY)
		qwords += arch ? ARCH_MEMORY_QWORDS : ADAPTIVE_MEMORY_QWORDS;
	if (groups & PEBS_GROUP_REGISTERS)
		qwords += arch ? ARCH_REGISTER_QWORDS : ADAPTIVE_REGISTER_QWORDS;
	if (groups & PEBS_GROUP_XMM)
		qwords += arch ? ARCH_VECTOR_HEADER_QWORDS + XMM_QWORDS : XMM_QWORDS;
	if (arch && (groups & PEBS_GROUP_BRANCHES))
		qwords += ARCH_BRANCH_HEADER_QWORDS;
	return qwords + BRANCH_QWORDS * pebs_branches_of(groups);
}

RECORD_INLINE void pebs_read_fixed(unsigned format, const uint64_t *at, size_t left,
                                   struct pebs_record *record)
{
	if (left < pebs_fixed_qwords(format))
		return;
	record->qwords = pebs_fixed_qwords(format);
	record->groups = PEBS_GROUP_REGISTERS;
	record->registers = at;
	record->ip = at[format >= PEBS_FORMAT_EVENTING_IP ? FIXED_EVENTING_IP : FIXED_RIP];
	if (format >= PEBS_FORMAT_TSC)
		record->tsc = at[FIXED_TSC];
	if (format < PEBS_FORMAT_MEMORY)
		return;
	record->groups |= PEBS_GROUP_MEMORY;
	record->counters = at[FIXED_STATUS];
	record->address = at[FIXED_MEMORY];
	record->source = at[FIXED_MEMORY + 1];
	record->latency = at[FIXED_MEMORY + 2];
}

/* Format 6's counters come last, and their size is not in the groups. */
RECORD_INLINE void pebs_read_adaptive(const uint64_t *at, size_t left, struct pebs_record *record)
{
	const uint64_t groups = at[0] & ADAPTIVE_GROUPS;
	const size_t bytes = FIELD_GET(ADAPTIVE_SIZE, at[0]);
	const size_t known = pebs_record_qwords(PEBS_FORMAT_ADAPTIVE, groups);

	if (bytes % 8 || bytes / 8 > left || bytes / 8 < known ||
	    (bytes / 8 > known && !(groups & PEBS_GROUP_COUNTERS)))
		return;
	record->qwords = bytes / 8;
	record->groups = groups;
	record->retire_latency = FIELD_GET(ADAPTIVE_RETIRE_LATENCY, at[0]);
	record->ip = at[ADAPTIVE_IP];
	record->counters = at[ADAPTIVE_COUNTERS];
	record->tsc = at[ADAPTIVE_TSC];
	at += ADAPTIVE_BASIC_QWORDS;
	if (groups & PEBS_GROUP_MEMORY) {
		record->address = at[0];
		record->source = at[1];
		record->latency = at[2];
		at += ADAPTIVE_MEMORY_QWORDS;
	}
	if (groups & PEBS_GROUP_REGISTERS) {
		record->registers = at;
		at += ADAPTIVE_REGISTER_QWORDS;
	}
	if (groups & PEBS_GROUP_XMM) {
		record->xmm = at;
		at += XMM_QWORDS;
	}
	record->branches = at;
	record->branch_count = pebs_branches_of(groups);
	record->snapshot = at + BRANCH_QWORDS * record->branch_count;
	record->snapshot_qwords = record->qwords - known;
}

/* Steps over a group if the fragment has it. NULL if it has not, or if the group runs past `end`.
 */
RECORD_INLINE const uint64_t *pebs_take(const uint64_t *fragment, size_t *used, size_t end,
                                        uint64_t bit, size_t qwords)
{
	if (!(fragment[0] & bit))
		return NULL;
	*used += qwords;
	return *used <= end ? fragment + *used - qwords : NULL;
}

/* False if the groups that its header names do not fit in it. */
RECORD_INLINE bool pebs_read_fragment(const uint64_t *at, size_t end, struct pebs_record *record)
{
	size_t used = ARCH_HEADER_QWORDS;
	const uint64_t *group = pebs_take(at, &used, end, ARCH_BASIC, ARCH_BASIC_QWORDS);

	if (group) {
		record->is_padding = false;
		record->ip = group[ARCH_IP];
		record->counters = group[ARCH_COUNTERS];
		record->tsc = group[ARCH_TSC];
		if (group[ARCH_RETIRE_LATENCY] & BIT(16))
			record->retire_latency = (uint16_t)group[ARCH_RETIRE_LATENCY];
	}
	group = pebs_take(at, &used, end, ARCH_MEMORY, ARCH_MEMORY_QWORDS);
	if (group) {
		record->groups |= PEBS_GROUP_MEMORY;
		record->address = group[0];
		record->source = group[ARCH_SOURCE];
		record->latency = group[ARCH_SOURCE + 1];
	}
	group = pebs_take(at, &used, end, ARCH_REGISTERS, ARCH_REGISTER_QWORDS);
	if (group) {
		record->groups |= PEBS_GROUP_REGISTERS;
		record->registers = group;
	}
	group = pebs_take(at, &used, end, ARCH_XMM, ARCH_VECTOR_HEADER_QWORDS + XMM_QWORDS);
	if (group) {
		record->groups |= PEBS_GROUP_XMM;
		record->xmm = group + ARCH_VECTOR_HEADER_QWORDS;
	}
	group = pebs_take(at, &used, end, ARCH_BRANCHES, ARCH_BRANCH_HEADER_QWORDS);
	if (group) {
		const uint64_t eights = FIELD_GET(ARCH_BRANCHES, at[0]);

		record->branch_count = eights == 3 ? (uint8_t)group[ARCH_DEPTH] : 8 * eights;
		record->groups |= PEBS_GROUP_BRANCHES |
		                  FIELD_PUT(PEBS_BRANCHES_LESS_ONE, record->branch_count - 1);
		record->branches = at + used;
		used += BRANCH_QWORDS * record->branch_count;
	}
	if ((at[0] & ARCH_SNAPSHOTS) && used <= end) {
		record->snapshot = at + used;
		record->snapshot_qwords = end - used;
	}
	return used <= end;
}

RECORD_INLINE void pebs_read_architectural(const uint64_t *at, size_t left,
                                           struct pebs_record *record)
{
	size_t used = 0;
	bool goes_on = true;

	record->is_padding = true;
	while (goes_on && used < left) {
		const uint64_t header = at[used];
		const size_t qwords = FIELD_GET(ARCH_SIZE, header) / 8;

		if (qwords > left - used || !pebs_read_fragment(at + used, qwords, record))
			return;
		goes_on = (header & ARCH_CONTINUED) || !(header & ~ARCH_SIZE);
		used += qwords;
	}
	if (!goes_on || record->is_padding)
		record->qwords = used;
}

/* Reads the record at the start of `left` qwords, of which there is at least one. */
RECORD_INLINE struct pebs_record pebs_record_at(unsigned format, const uint64_t *at, size_t left)
{
	struct pebs_record record = {0};

	if (format == PEBS_FORMAT_ARCHITECTURAL)
		pebs_read_architectural(at, left, &record);
	else if (format >= PEBS_FORMAT_ADAPTIVE)
		pebs_read_adaptive(at, left, &record);
	else
		pebs_read_fixed(format, at, left, &record);
	return record;
}

/* Formats 0 to 3 have RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP. */
static inline uint64_t pebs_register(unsigned format, const struct pebs_record *record,
                                     enum pebs_register name)
{
	static const uint8_t fixed_places[PEBS_R8] = {0, 1, 2, 4, 5, 3, 9, 8, 6, 7};

	return record
	        ->registers[format < PEBS_FORMAT_ADAPTIVE && name < PEBS_R8 ? fixed_places[name]
	                                                                    : name];
}
