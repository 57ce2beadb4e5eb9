#include "tests/rig/branch_test.h"

#include "arch/x86/cpu/msr.h"
#include "kernel/known_code.h"
#include "pmu/branch/pure/registers.h"

const char *has_branch_records(void)
{
	return branch_caps()->absent;
}

const char *has_running_branch_records(void)
{
	if (branch_caps()->kind == BRANCH_KIND_BRS)
		return "BRS records only after a counter overflows; lbr.sample checks it";
	return has_branch_records();
}

const char *has_brs(void)
{
	if (has_branch_records() || branch_caps()->kind == BRANCH_KIND_BRS)
		return has_branch_records() ?: has_counters();
	return "only Zen3 has branch sampling";
}

void record_spin(uint64_t turns)
{
	branch_resume();
	workload_spin(turns);
	branch_pause();
}

void test_acquire_branches(unsigned words)
{
	struct branch_filter filter;
	struct error error;

	REQUIRE(branch_filter_from_words(words, true, true, &filter, &error) &&
	                branch_acquire(&filter, &error),
	        "%s", error.text);
}

void test_need_writable_records(void)
{
	const struct branch_caps *caps = branch_caps();

	if (caps->kind != BRANCH_KIND_AMD_V2)
		return;
	record_spin(2 * caps->depth);
	for (uint32_t msr = caps->from_msr; msr < caps->from_msr + 2 * caps->depth; msr++)
		if (!wrmsr_guarded(msr, rdmsr(msr)))
			test_skip("LbrExtV2 refuses a write of its own record; only 0 is known to "
			          "work");
}

struct event_attr branch_event_attr(uint64_t period, unsigned words)
{
	const bool brs = branch_caps()->kind == BRANCH_KIND_BRS;

	return (struct event_attr){
	        .type = brs ? EVENT_TYPE_RAW : EVENT_TYPE_HARDWARE,
	        .config = brs ? BRS_EVENT : HARDWARE_BRANCHES,
	        .period = period,
	        .branches = words,
	        .ring_slots = 64,
	};
}
