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

static json_t *json_flag(bool valid, bool value)
{
	return valid ? json_boolean(value) : json_null();
}

static json_t *json_content(const struct branch_caps *caps, const struct branch_record *record,
                            uint64_t given)
{
	static const char *const names[] = {
	        [BRANCH_RECORD_VALID] = "branch",
	        [BRANCH_RECORD_EMPTY] = "empty",
	        [BRANCH_RECORD_NOT_A_BRANCH] = "not a branch (erratum 1452)",
	};

	if (caps->kind == BRANCH_KIND_AMD_V2 && !(given & BIT(TO)))
		return json_null();
	return json_string(names[branch_record_content(caps, record)]);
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
	json_t *facts = json_object();

	if (!(input->given & BIT(FROM)))
		die("lbr needs from=HEX");
	if (!caps.info_msr && record.info)
		say("these records have no INFO register, so info= is not used");
	forget_what_is_missing(&caps, input->given, &entry);

	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
	        {"kind", json_string(branch_kind_name(caps.kind))},
	        {"format",
	         caps.kind == BRANCH_KIND_LEGACY ? json_integer(caps.format) : json_null()},
	        {"content", json_content(&caps, &record, input->given)},
	        {"from", json_hex(entry.from)},
	        {"to", has_to ? json_hex(entry.to) : json_null()},
	        {"type", entry.type ? json_string(branch_type_name(entry.type)) : json_null()},
	        {"mispredicted", json_flag(entry.has_mispredict, entry.mispredicted)},
	        {"cycles", entry.has_cycles ? json_integer(entry.cycles) : json_null()},
	        {"in_tsx", json_flag(entry.has_tsx_flags, entry.in_tsx)},
	        {"tsx_abort", json_flag(entry.has_tsx_flags, entry.tsx_abort)},
	        {"path", entry.path ? json_string(branch_path_name(entry.path)) : json_null()},
	        {"perf_flags", json_hex(branch_entry_perf_flags(&entry))},
	        {"from_quirk", json_boolean(caps.from_quirk)},
	        {"from_to_write", json_hex(lbr_from_before_write(&caps, record.from))},
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		json_object_set_new(facts, fields[i].key, fields[i].value);
	return facts;
}
