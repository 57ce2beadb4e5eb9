/* `pmuscope decode lbr`. */
#include <inttypes.h>

#include "pmu/branch/pure/stack.h"
#include "tools/cpu/decoder.h"

enum {
	FORMAT,
	FROM,
	TO,
	INFO
};

static struct branch_caps caps_for(const struct decoder_input *input)
{
	struct branch_caps caps = branch_caps_from_cpuid(&input->cpu);

	if (caps.kind == BRANCH_KIND_NONE)
		die("%s: %s", input->cpu_name, caps.absent);
	if (!(input->given & BIT(FORMAT)))
		return caps;
	/* Architectural LBR reports 0x3f, which says only that. */
	if (caps.kind == BRANCH_KIND_ARCH && input->values[FORMAT] == 0x3f)
		return caps;
	if (caps.kind != BRANCH_KIND_LEGACY)
		die("format= is for Intel's model-specific LBR, and the kind on %s is %s",
		    input->cpu_name, branch_kind_name(caps.kind));
	if (input->values[FORMAT] >= LBR_FORMATS)
		die("format=%#" PRIx64 ": give bits 5:0 of IA32_PERF_CAPABILITIES, from 0 to 7",
		    input->values[FORMAT]);
	branch_caps_set_format(&caps, input->values[FORMAT]);
	return caps;
}

/* Without a register, what it would have told is unknown. */
static void forget_what_is_missing(const struct branch_caps *caps, uint64_t given,
                                   struct branch_entry *entry)
{
	if (caps->info_msr && !(given & BIT(INFO)))
		*entry = (struct branch_entry){.from = entry->from, .to = entry->to};
	if (!caps->info_msr && !(given & BIT(TO)))
		entry->has_cycles = false;
}

static struct fact content_of(const struct branch_caps *caps, const struct branch_record *record,
                              uint64_t given)
{
	static const char *const names[] = {
	        [BRANCH_RECORD_VALID] = "branch",
	        [BRANCH_RECORD_EMPTY] = "empty",
	        [BRANCH_RECORD_NOT_A_BRANCH] = "not a branch (erratum 1452)",
	};

	if (caps->kind == BRANCH_KIND_AMD_V2 && !(given & BIT(TO)))
		return UNKNOWN;
	return fact_text(names[branch_record_content(caps, record)]);
}

DECODER(lbr, .name = "lbr", .registers = REGISTERS("format", "from", "to", "info"))
{
	const struct branch_caps caps = caps_for(input);
	const struct branch_record record = {
	        .from = lbr_from_after_read(&caps, input->values[FROM]),
	        .to = input->values[TO],
	        .info = input->values[INFO],
	};
	const bool has_to = (input->given & BIT(TO)) || !branch_has_to_msr(&caps);
	struct branch_entry entry = branch_record_decode(&caps, &record);
	Facts *facts = facts_new();

	if (!(input->given & BIT(FROM)))
		die("lbr needs from=HEX");
	if (!caps.info_msr && record.info)
		say("these records have no INFO register, so info= is not used");
	forget_what_is_missing(&caps, input->given, &entry);

	const struct {
		const char *key;
		struct fact value;
	} fields[] = {
	        {"kind", fact_text(branch_kind_name(caps.kind))},
	        {"format", caps.kind == BRANCH_KIND_LEGACY ? fact_number(caps.format) : UNKNOWN},
	        {"content", content_of(&caps, &record, input->given)},
	        {"from", fact_hex(entry.from)},
	        {"to", has_to ? fact_hex(entry.to) : UNKNOWN},
	        {"type", entry.type ? fact_text(branch_type_name(entry.type)) : UNKNOWN},
	        {"mispredicted", fact_if(entry.has_mispredict, fact_flag(entry.mispredicted))},
	        {"cycles", entry.has_cycles ? fact_number(entry.cycles) : UNKNOWN},
	        {"in_tsx", fact_if(entry.has_tsx_flags, fact_flag(entry.in_tsx))},
	        {"tsx_abort", fact_if(entry.has_tsx_flags, fact_flag(entry.tsx_abort))},
	        {"path", entry.path ? fact_text(branch_path_name(entry.path)) : UNKNOWN},
	        {"perf_flags", fact_hex(branch_entry_perf_flags(&entry))},
	        {"from_quirk", fact_flag(caps.from_quirk)},
	        {"from_to_write", fact_hex(lbr_from_before_write(&caps, record.from))},
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		facts_set(facts, fields[i].key, fields[i].value);
	return facts;
}
