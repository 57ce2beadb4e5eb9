#include "pmu/branch/pure/entry.h"

#define PERF_MISPREDICTED BIT(0)
#define PERF_PREDICTED BIT(1)
#define PERF_IN_TX BIT(2)
#define PERF_ABORT BIT(3)
#define PERF_CYCLES MASK(19, 4)
#define PERF_TYPE MASK(23, 20)
#define PERF_SPECULATION MASK(25, 24)

static const struct {
	const char *name;
	unsigned perf_type; /* perf has no type for a far branch as such */
} types[BRANCH_TYPES] = {
        [BRANCH_TYPE_UNKNOWN] = {.name = "unknown"},
        [BRANCH_CONDITIONAL] = {.name = "cond", .perf_type = 1},
        [BRANCH_JUMP] = {.name = "jmp", .perf_type = 2},
        [BRANCH_INDIRECT_JUMP] = {.name = "ind_jmp", .perf_type = 3},
        [BRANCH_CALL] = {.name = "call", .perf_type = 4},
        [BRANCH_INDIRECT_CALL] = {.name = "ind_call", .perf_type = 5},
        [BRANCH_RETURN] = {.name = "ret", .perf_type = 6},
        [BRANCH_FAR] = {.name = "far"},
};

static void decode_flags(const struct branch_caps *caps, uint64_t flags, struct branch_entry *entry)
{
	entry->has_mispredict = caps->has_mispredict;
	entry->mispredicted = caps->has_mispredict && (flags & LBR_MISPREDICTED);
	entry->has_tsx_flags = caps->has_tsx_flags;
	entry->in_tsx = caps->has_tsx_flags && (flags & LBR_IN_TSX);
	entry->tsx_abort = caps->has_tsx_flags && (flags & LBR_TSX_ABORT);
}

static void decode_legacy(const struct branch_caps *caps, const struct branch_record *record,
                          struct branch_entry *entry)
{
	decode_flags(caps, caps->info_msr ? record->info : record->from, entry);
	entry->has_cycles = caps->has_cycles;
	switch (caps->format) {
	case LBR_FORMAT_OFFSETS_32:
		entry->from = bits(record->from, 31, 0);
		entry->to = bits(record->from, 63, 32);
		break;
	case LBR_FORMAT_FLAGS:
		entry->from = sign_extend(record->from, 62);
		break;
	case LBR_FORMAT_FLAGS_TSX:
		entry->from = sign_extend(record->from, 60);
		break;
	case LBR_FORMAT_CYCLES:
		entry->from = sign_extend(record->from, 62);
		entry->to = sign_extend(record->to, 47);
		entry->cycles = FIELD_GET(LBR_TO_CYCLES, record->to);
		break;
	case LBR_FORMAT_INFO:
	case LBR_FORMAT_INFO_NO_TSX:
		entry->cycles = FIELD_GET(LBR_INFO_CYCLES, record->info);
		break;
	default: /* formats 1 and 2 hold whole addresses and nothing else */
		break;
	}
}

static enum branch_type arch_type(uint64_t code)
{
	static const enum branch_type near_types[8] = {
	        BRANCH_CONDITIONAL, BRANCH_INDIRECT_JUMP, BRANCH_JUMP, BRANCH_INDIRECT_CALL,
	        BRANCH_CALL,        BRANCH_RETURN, /* 6 and 7 are reserved */
	};

	return code < ARRAY_SIZE(near_types) ? near_types[code] : BRANCH_FAR;
}

static void decode_arch(const struct branch_caps *caps, const struct branch_record *record,
                        struct branch_entry *entry)
{
	decode_flags(caps, record->info, entry);
	entry->has_cycles = caps->has_cycles && (record->info & LBR_INFO_CYCLES_VALID);
	if (entry->has_cycles)
		entry->cycles = FIELD_GET(LBR_INFO_CYCLES, record->info);
	if (caps->has_type)
		entry->type = arch_type(FIELD_GET(LBR_INFO_TYPE, record->info));
}

static void decode_amd(const struct branch_caps *caps, const struct branch_record *record,
                       struct branch_entry *entry)
{
	decode_flags(caps, record->from, entry);
	entry->from = sign_extend(record->from, caps->address_bits - 1);
	entry->to = sign_extend(record->to, caps->address_bits - 1);
	if (caps->kind == BRANCH_KIND_AMD_V2)
		entry->path = FIELD_GET(AMD_LBR_TO_PATH, record->to);
}

struct branch_entry branch_record_decode(const struct branch_caps *caps,
                                         const struct branch_record *record)
{
	struct branch_entry entry = {.from = record->from, .to = record->to};

	if (caps->kind == BRANCH_KIND_LEGACY)
		decode_legacy(caps, record, &entry);
	else if (caps->kind == BRANCH_KIND_ARCH)
		decode_arch(caps, record, &entry);
	else
		decode_amd(caps, record, &entry);
	return entry;
}

uint64_t branch_entry_perf_flags(const struct branch_entry *entry)
{
	uint64_t flags = FIELD_PUT(PERF_CYCLES, entry->cycles) |
	                 FIELD_PUT(PERF_TYPE, types[entry->type].perf_type) |
	                 FIELD_PUT(PERF_SPECULATION, entry->path) |
	                 FIELD_PUT(PERF_IN_TX, entry->in_tsx) |
	                 FIELD_PUT(PERF_ABORT, entry->tsx_abort);

	if (entry->has_mispredict)
		flags |= entry->mispredicted ? PERF_MISPREDICTED : PERF_PREDICTED;
	return flags;
}

const char *branch_type_name(enum branch_type type)
{
	return types[type].name;
}

const char *branch_path_name(enum branch_path path)
{
	static const char *const names[] = {
	        [BRANCH_PATH_UNKNOWN] = "unknown",
	        [BRANCH_PATH_WRONG] = "wrong",
	        [BRANCH_PATH_NOT_SPECULATIVE] = "not-speculative",
	        [BRANCH_PATH_SPECULATIVE] = "speculative",
	};

	return names[path];
}
