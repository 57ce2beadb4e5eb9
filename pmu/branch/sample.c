/* Attaching a stack of branch records to each sample of a counter. */
#include "pmu/branch/branch.h"
#include "pmu/branch/pure/registers.h"
#include "pmu/counters/pure/registers.h"

static bool check_brs_event(const struct event *event, struct error *error)
{
	const uint64_t code = event->route.config & (SELECT_COMMON_CONFIG | SELECT_AMD_EVENT_HIGH);

	if (event->route.kind != EVENT_RAW || code != BRS_EVENT)
		return refuse(error, "BRS records branches only for the event rc4, taken branches");
	if (event->attr.period <= branch_caps()->depth)
		return refuse(error, "BRS needs a period above %u", branch_caps()->depth);
	if (THIS_CPU(branch_unit).users)
		return refuse(error, "BRS serves one event at a time");
	return true;
}

uint64_t branch_event_counters(const struct event *event)
{
	return event->attr.branches && branch_caps()->kind == BRANCH_KIND_BRS ? BIT(0) : UINT64_MAX;
}

bool branch_event_open(struct event *event, struct error *error)
{
	const struct event_attr *attr = &event->attr;
	struct branch_filter filter;

	if (!attr->branches)
		return true;
	if (branch_caps()->kind == BRANCH_KIND_BRS && !check_brs_event(event, error))
		return false;
	event->sample_words = branch_snapshot_size(branch_caps()) / sizeof(uint64_t);
	return branch_filter_from_words(attr->branches, !attr->exclude_kernel, !attr->exclude_user,
	                                &filter, error) &&
	       branch_acquire(&filter, error);
}

void branch_event_close(const struct event *event)
{
	if (event->attr.branches)
		branch_release();
}

void branch_event_start(const struct event *event)
{
	if (!event->attr.branches || THIS_CPU(branch_unit).running_events++)
		return;
	branch_clear();
	branch_thaw();
	branch_resume();
}

void branch_event_stop(const struct event *event)
{
	if (event->attr.branches && !--THIS_CPU(branch_unit).running_events)
		branch_pause();
}

/* Four instructions for each MSR, and no branch, where the count is a constant. */
ALWAYS_INLINE void read_run(uint32_t msr, uint64_t *values, unsigned count)
{
#pragma GCC unroll 32
	for (unsigned i = 0; i < count; i++)
		rdmsr_to(msr + i, &values[i]);
}

ALWAYS_INLINE void read_banks(uint64_t *values, unsigned depth)
{
	const unsigned banks = THIS_CPU(branch_unit).banks;

#pragma GCC unroll 3
	for (unsigned bank = 0; bank < BRANCH_MAX_BANKS; bank++)
		if (!bank || bank < banks)
			read_run(THIS_CPU(branch_unit).bank_msrs[bank], values + bank * depth,
			         depth);
}

NMI_CODE void branch_capture(uint64_t *words)
{
	struct branch_snapshot *snapshot = (void *)words;
	const unsigned depth = THIS_CPU(branch_unit).caps.depth;
	const uint32_t top_msr = THIS_CPU(branch_unit).top_msr;

	if (top_msr)
		rdmsr_to(top_msr, &snapshot->top);
	/* BRS still records if another NMI came first. Pausing it forgets how far it got. */
	if (top_msr == MSR_AMD_DEBUG_EXTN_CFG && (snapshot->top & BRS_ENABLE))
		wrmsr(MSR_AMD_DEBUG_EXTN_CFG, THIS_CPU(branch_unit).off);
	if (depth == 32) {
		read_banks(snapshot->registers, 32);
	} else if (depth == 16) {
		read_banks(snapshot->registers, 16);
	} else {
		for (unsigned i = 0; i < THIS_CPU(branch_unit).banks * depth; i++)
			rdmsr_to(THIS_CPU(branch_unit).bank_msrs[i / depth] + i % depth,
			         &snapshot->registers[i]);
	}
}
