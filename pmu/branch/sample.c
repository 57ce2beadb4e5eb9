/* Attaching a stack of branch records to each sample of a counter. */
#include "pmu/branch/private.h"

/* Four instructions for each MSR, and no branch, where the count is a constant. */
ALWAYS_INLINE void read_run(uint32_t msr, uint64_t *values, unsigned count)
{
#pragma GCC unroll 32
	for (unsigned i = 0; i < count; i++)
		rdmsr_to(msr + i, &values[i]);
}

ALWAYS_INLINE void read_banks(uint64_t *values, unsigned banks, unsigned depth)
{
#pragma GCC unroll 3
	for (unsigned bank = 0; bank < BRANCH_MAX_BANKS; bank++)
		if (!bank || bank < banks)
			read_run(THIS_CPU(branch_unit).bank_msrs[bank], values + bank * depth,
			         depth);
}

/* Before the status is cleared: clearing bit 58 ends the freeze. */
NMI_CODE void branch_capture(uint64_t *words)
{
	struct branch_snapshot *snapshot = (void *)words;
	const unsigned depth = THIS_CPU(branch_unit).caps.depth;
	const unsigned banks = THIS_CPU(branch_unit).banks;
	const uint32_t top_msr = THIS_CPU(branch_unit).controls.top_msr;

	if (top_msr)
		rdmsr_to(top_msr, &snapshot->top);
	/* BRS still records if another NMI came first. Pausing it forgets how far it got. */
	if (top_msr == MSR_AMD_DEBUG_EXTN_CFG && (snapshot->top & BRS_ENABLE))
		wrmsr(MSR_AMD_DEBUG_EXTN_CFG, THIS_CPU(branch_switch).off);
	if (depth == 32) {
		read_banks(snapshot->registers, banks, 32);
	} else if (depth == 16) {
		read_banks(snapshot->registers, banks, 16);
	} else {
		for (unsigned i = 0; i < banks * depth; i++)
			rdmsr_to(THIS_CPU(branch_unit).bank_msrs[i / depth] + i % depth,
			         &snapshot->registers[i]);
	}
}

/* The same, for model-specific LBR with INFO registers and 32 entries. */
ALWAYS_INLINE void capture_32(uint64_t *words, unsigned banks)
{
	struct branch_snapshot *snapshot = (void *)words;

	rdmsr_to(MSR_LBR_TOS, &snapshot->top);
	read_banks(snapshot->registers, banks, 32);
}

NMI_CODE static void capture_with_info(uint64_t *words)
{
	capture_32(words, 3);
}

NMI_CODE static void capture_without_info(uint64_t *words)
{
	capture_32(words, 2);
}

/* The whole slot is the area: the sample's time and address lie in the part that is untouched. */
NMI_CODE static void capture_by_xsaves(uint64_t *words)
{
	xsaves_branches((void *)((char *)words - sizeof(struct sample)));
}

static void choose_capture(struct counter *counter)
{
	const struct branch_caps *caps = branch_caps();
	size_t size = branch_snapshot_size(caps);

	if (caps->xsaves) {
		size = align_up(sizeof(struct branch_xsave_area), 64) - sizeof(struct sample);
		counter->capture = capture_by_xsaves;
	} else if (caps->kind == BRANCH_KIND_LEGACY && caps->info_msr && caps->depth == 32) {
		counter->capture =
		        branch_program()->skips_info ? capture_without_info : capture_with_info;
	} else {
		counter->capture = branch_capture;
	}
	counter->event.sample_words = size / sizeof(uint64_t);
}

/* The pause comes first, since each taken branch costs a record where nothing freezes them. */
NMI_CODE static unsigned around(struct nmi_source *source, const struct iret_frame *interrupted)
{
	if (likely(THIS_CPU(branch_switch).pause_in_nmi))
		wrmsr(THIS_CPU(branch_switch).msr, THIS_CPU(branch_switch).off);

	const unsigned served =
	        CONTAINER_OF(source, struct counter_source, source)->serve(source, interrupted);

	/* In the function that paused, so that a call stack stays balanced. */
	if (THIS_CPU(branch_switch).restart_in_nmi)
		wrmsr(THIS_CPU(branch_switch).msr, THIS_CPU(branch_switch).on);
	return served;
}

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

static bool wanted(const struct event_attr *attr)
{
	return attr->branches;
}

static bool open_payload(struct counter *counter, struct error *error)
{
	const struct event_attr *attr = &counter->event.attr;
	struct branch_filter filter;

	if (branch_caps()->kind == BRANCH_KIND_BRS) {
		if (!check_brs_event(&counter->event, error))
			return false;
		counter->code.counters &= BIT(0); /* the one that BRS follows */
	}
	if (!branch_filter_from_words(attr->branches, !attr->exclude_kernel, !attr->exclude_user,
	                              &filter, error) ||
	    !branch_acquire(&filter, error))
		return false;
	choose_capture(counter);
	return true;
}

static void close_payload(struct counter *counter)
{
	(void)counter;
	branch_release();
}

static void start(struct counter *counter)
{
	(void)counter;
	THIS_CPU(branch_unit).running_events++;
	if (THIS_CPU(branch_unit).running_events > 1)
		return;
	branch_clear();
	branch_thaw();
	branch_resume();
}

static void stop(struct counter *counter)
{
	(void)counter;
	THIS_CPU(branch_unit).running_events--;
	if (!THIS_CPU(branch_unit).running_events)
		branch_pause();
}

static uint64_t frozen_status(void)
{
	return branch_caps()->freeze == BRANCH_FREEZE_STATUS ? STATUS_BRANCHES_FROZEN : 0;
}

struct counter_payload branch_payload = {
        .wanted = wanted,
        .open = open_payload,
        .close = close_payload,
        .start = start,
        .stop = stop,
        .around = around,
        .frozen_status = frozen_status,
};
