/* The branch records of every CPU, and not only of those that cpus= selects. */
#include "arch/x86/cpu/user.h"
#include "tests/checks/branch/registers.h"
#include "tests/rig/private_state.h"

#define AFTER_OTHERS "after other CPUs used their branch records"

static PER_CPU struct {
	struct branch_records records;
	uint64_t control, filter;
} marks;

static bool is_here(void)
{
	return !has_running_branch_records();
}

/* The threads of a Nehalem core share one filter. */
static bool has_own_filter(void)
{
	return branch_caps()->ring_filter && !branch_caps()->jump_filter_hits_calls;
}

/* Where it can, it goes on recording ring 3, which this CPU does not enter again. */
static void mark(void)
{
	test_acquire_branches(BIT(has_own_filter() ? BRANCHES_USER : BRANCHES_ANY));
	branch_resume();
	user_call(lbr_chain, 1);
	branch_pause();
	branch_save(&THIS_CPU_POINTER(marks)->records);
	if (has_own_filter()) {
		branch_resume();
		THIS_CPU(marks).filter = rdmsr(branch_names()->filter_msr);
	}
	THIS_CPU(marks).control = rdmsr(branch_switch_msr());
}

static void expect_marks(void)
{
	struct branch_records records;
	struct error error;

	expect_that(rdmsr(branch_switch_msr()), exactly_hex(THIS_CPU(marks).control),
	            "the register of %s, " AFTER_OTHERS ",", branch_names()->enable);
	if (has_own_filter())
		expect_that(rdmsr(branch_names()->filter_msr), exactly_hex(THIS_CPU(marks).filter),
		            "%s, " AFTER_OTHERS ",", branch_names()->filter);
	branch_pause();
	branch_save(&records);
	EXPECT(records_match(&records, &THIS_CPU_POINTER(marks)->records, &error),
	       AFTER_OTHERS ", %s", error.text);
}

static void exercise(void)
{
	struct branch_stack stack;

	branch_release();
	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_in_some_try("the chain", try_chain, &stack);
	branch_release();
}

CHECK(lbr_each_cpu, .name = "lbr.each-cpu", .needs = has_running_branch_records,
      .scope = ON_BOOT_CPU,
      .about = "Every CPU records a known chain, and no CPU changes another's records or filter")
{
	expect_private_state(&(struct private_state){.is_here = is_here,
	                                             .mark = mark,
	                                             .expect_marks = expect_marks,
	                                             .exercise = exercise});
}
