/* From records to the stack that users see, with what only the kernel's own code can tell. */
#include "arch/x86/cpu/user.h"
#include "pmu/branch/private.h"
#include "pmu/branch/pure/opcode.h"

extern const char image_start[], text_end[], nmi_text_start[], nmi_text_end[];

static bool within(uint64_t address, const char *start, const char *end)
{
	return address >= (uintptr_t)start && address < (uintptr_t)end;
}

/* NULL if the address is not in the user's code, or the kernel's as either ring sees it. */
static const uint8_t *code_at(uint64_t address)
{
	if (is_loaded_code(address))
		return (const uint8_t *)address;
	if (is_user_address(address))
		address += KERNEL_OFFSET;
	return within(address, image_start, text_end) ? (const uint8_t *)address : NULL;
}

static void complete(const struct branch_caps *caps, struct branch_entry *entry)
{
	/* All code lies within 2 GiB of address 0, so format 0 loses nothing. */
	if (!branch_has_to_msr(caps)) {
		entry->from = sign_extend(entry->from, 31);
		entry->to = sign_extend(entry->to, 31);
	}

	const uint8_t *code = code_at(entry->from);

	if (!code || entry->type != BRANCH_TYPE_UNKNOWN)
		return;
	if (caps->kind == BRANCH_KIND_AMD_V2 || caps->kind == BRANCH_KIND_BRS) {
		const unsigned offset = branch_fused_offset(code, entry);

		code += offset;
		entry->from += offset;
	}
	entry->type = branch_type_from_code(code, entry);
}

static bool ran_in_ring_3(uint64_t address)
{
	return is_loaded_code(address) ? loaded_code.in_ring_3 : is_user_address(address);
}

static bool wanted(const struct branch_program *program, const struct branch_entry *entry)
{
	if (program->sift_rings && ran_in_ring_3(entry->to) != program->filter.user)
		return false;
	return !program->sift_types || (program->filter.types & BIT(entry->type));
}

static void refine(const struct branch_unit *unit, const struct branch_records *records,
                   struct branch_stack *stack)
{
	unsigned kept = 0;

	branch_stack_decode(&unit->caps, records, stack);
	for (unsigned age = 0; age < stack->count; age++) {
		struct branch_entry *entry = &stack->at[age];

		complete(&unit->caps, entry);
		if (unit->program.skips_info)
			entry->has_mispredict = entry->has_cycles = false;
		if (within(entry->from, nmi_text_start, nmi_text_end) ||
		    within(entry->to, nmi_text_start, nmi_text_end))
			stack->handler_branches += !kept;
		else if (wanted(&unit->program, entry))
			stack->at[kept++] = *entry;
	}
	stack->count = kept;
}

void branch_read(struct branch_stack *stack)
{
	struct branch_records records;

	branch_save(&records);
	refine(THIS_CPU_POINTER(branch_unit), &records, stack);
}

void branch_sample_stack(const struct event *event, const struct sample *sample,
                         struct branch_stack *stack)
{
	const struct branch_unit *unit = PER_CPU_POINTER(branch_unit, event->cpu);
	struct branch_records records;

	if (unit->caps.xsaves)
		branch_records_from_xsave(&unit->caps, (const void *)sample, &records);
	else
		branch_records_from_snapshot(&unit->caps, (const void *)sample->words, &records);
	refine(unit, &records, stack);
}
