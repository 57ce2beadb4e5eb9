#include "pmu/branch/pure/stack.h"

_Static_assert(offsetof(struct branch_xsave_area, at) == 0x268, "XSAVES knows this layout");

size_t branch_snapshot_size(const struct branch_caps *caps)
{
	const size_t per_slot = 1 + branch_has_to_msr(caps) + (caps->info_msr != 0);

	return offsetof(struct branch_snapshot, registers) +
	       per_slot * caps->depth * sizeof(uint64_t);
}

static struct branch_record snapshot_slot(const struct branch_caps *caps,
                                          const struct branch_snapshot *snapshot, unsigned slot)
{
	const unsigned stride = branch_msr_stride(caps);
	const unsigned bank = stride == 1 ? caps->depth : 1;
	const uint64_t *from = &snapshot->registers[slot * stride];

	return (struct branch_record){
	        .from = from[0],
	        .to = branch_has_to_msr(caps) ? from[bank] : 0,
	        .info = caps->info_msr ? from[2 * bank] : 0,
	};
}

void branch_records_from_snapshot(const struct branch_caps *caps,
                                  const struct branch_snapshot *snapshot,
                                  struct branch_records *records)
{
	records->top = snapshot->top;
	records->count = 0;
	for (unsigned age = 0; age < branch_slots_in_use(caps, snapshot->top); age++) {
		const unsigned slot = branch_slot(caps, snapshot->top, age);

		if (!branch_records_add(caps, records, snapshot_slot(caps, snapshot, slot)))
			break;
	}
}

/* XSAVES may write no entries for registers in their initial state, and leave older ones there. */
void branch_records_from_xsave(const struct branch_caps *caps, const struct branch_xsave_area *area,
                               struct branch_records *records)
{
	records->top = records->count = 0;
	if (!(area->xstate_bv & BIT(XSAVE_LBR_COMPONENT)))
		return;
	for (unsigned age = 0; age < caps->depth; age++)
		if (!branch_records_add(caps, records, area->at[age]))
			break;
}

void branch_stack_decode(const struct branch_caps *caps, const struct branch_records *records,
                         struct branch_stack *stack)
{
	stack->count = stack->non_branches = stack->handler_branches = 0;
	for (unsigned age = 0; age < records->count; age++) {
		const enum branch_content content = branch_record_content(caps, &records->at[age]);

		stack->non_branches += content == BRANCH_RECORD_NOT_A_BRANCH;
		if (content != BRANCH_RECORD_VALID)
			continue;

		const struct branch_entry entry = branch_record_decode(caps, &records->at[age]);

		/* Haswell logs an abort twice, and the newer copy lacks the flag. */
		if (entry.tsx_abort && caps->doubles_aborts && stack->count &&
		    !stack->at[stack->count - 1].tsx_abort)
			stack->count--;
		stack->at[stack->count++] = entry;
	}
}
