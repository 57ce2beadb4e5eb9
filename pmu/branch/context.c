/* Saving and restoring a stack of branch records. */
#include "pmu/branch/private.h"

ALWAYS_INLINE struct branch_record read_slot(const struct branch_caps *caps, unsigned slot)
{
	const uint32_t offset = slot * branch_msr_stride(caps);

	return (struct branch_record){
	        .from = rdmsr(caps->from_msr + offset),
	        .to = branch_has_to_msr(caps) ? rdmsr(caps->to_msr + offset) : 0,
	        .info = caps->info_msr ? rdmsr(caps->info_msr + offset) : 0,
	};
}

ALWAYS_INLINE void write_slot(const struct branch_caps *caps, unsigned slot,
                              const struct branch_record *record)
{
	const uint32_t offset = slot * branch_msr_stride(caps);

	wrmsr(caps->from_msr + offset, lbr_from_before_write(caps, record->from));
	if (branch_has_to_msr(caps))
		wrmsr(caps->to_msr + offset, record->to);
	if (caps->info_msr)
		wrmsr(caps->info_msr + offset, record->info);
}

/* It goes by age and not by TOS, which says nothing of how full a wrapped stack is. */
void branch_save(struct branch_records *records)
{
	const struct branch_caps *caps = branch_caps();
	const uint32_t top_msr = THIS_CPU(branch_unit).controls.top_msr;

	records->top = top_msr ? rdmsr(top_msr) : 0;
	records->count = 0;

	const unsigned slots = branch_slots_in_use(caps, records->top);

	for (unsigned age = 0; age < slots; age++)
		if (!branch_records_add(caps, records,
		                        read_slot(caps, branch_slot(caps, records->top, age))))
			break;
}

void branch_save_by_xsaves(struct branch_records *records)
{
	struct branch_xsave_area area __attribute__((aligned(64))) = {0};

	xsaves_branches(&area);
	branch_records_from_xsave(branch_caps(), &area, records);
}

void branch_restore(const struct branch_records *records)
{
	static const struct branch_record empty;
	const struct branch_caps *caps = branch_caps();
	unsigned slots = caps->depth;

	/* BRS holds nothing between one interrupt and the next overflow. */
	if (caps->kind == BRANCH_KIND_BRS)
		return;
	if (caps->kind == BRANCH_KIND_ARCH) {
		wrmsr(MSR_ARCH_LBR_DEPTH, caps->depth); /* empties every slot at once */
		slots = records->count;
	}
	for (unsigned age = 0; age < slots; age++)
		write_slot(caps, branch_slot(caps, records->top, age),
		           age < records->count ? &records->at[age] : &empty);
	if (caps->kind == BRANCH_KIND_LEGACY)
		wrmsr(MSR_LBR_TOS, records->top);
}

void branch_clear(void)
{
	static const struct branch_records none;

	branch_restore(&none);
}
