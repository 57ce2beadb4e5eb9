/* What stops the recording: its enable bit, a debug exception, and a counter's interrupt. */
#include "kernel/known_code.h"
#include "tests/checks/branch/registers.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/stepping.h"

#define FREEZE_BIT by_vendor("IA32_DEBUGCTL.FREEZE_LBRS_ON_PMI", "DebugCtl.FLBROPMI")

static bool try_pause(void *context, struct error *error)
{
	struct branch_records before, after;

	(void)context;
	record_chain();
	branch_save(&before);
	workload_branches(BRANCH_MAX_DEPTH);
	branch_resume();
	branch_pause();
	branch_save(&after);
	return records_match(&after, &before, error);
}

CHECK(lbr_enable, .name = "lbr.enable", .needs = has_running_branch_records,
      .about = "The enable bit reads back, and clearing and setting it leaves the stack as it is")
{
	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_that(is_recording(), exactly(0), "%s, after a write of 0,", branch_names()->enable);
	branch_resume();
	expect_that(is_recording(), exactly(1), "%s, after a write of 1,", branch_names()->enable);
	branch_pause();
	expect_in_some_try("after branches with recording off", try_pause, NULL);
}

static void do_nothing(void *context)
{
	(void)context;
}

static void note_enable(void *context)
{
	*(bool *)context = is_recording();
}

static const char *has_intel_lbr(void)
{
	if (has_running_branch_records() || has_intel_records())
		return has_running_branch_records();
	return "only Intel's branch records stop at a debug exception";
}

/* A hypervisor takes the exception first, and may not pass this effect on. */
CHECK(lbr_debug, .name = "lbr.debug", .needs = has_intel_lbr,
      .about = "A debug exception turns the recording off")
{
	bool recording = true;

	test_acquire_branches(BIT(BRANCHES_ANY));
	branch_resume();
	step_through(do_nothing, 0, note_enable, &recording);
	expect_if(!is_guest(), recording, exactly(0), "%s, in the handler of a #DB,",
	          branch_names()->enable);
}

static const char *can_freeze(void)
{
	return has_branch_freeze() ?: has_counters();
}

/* Whether a chain that runs now gets into the stack. It leaves the enable bit as it is. */
static bool records_a_chain(void)
{
	const struct path_match match = {.path = &lbr_chain_path};
	struct branch_stack stack;
	bool found = false;

	lbr_chain(1);

	const uint64_t control = rdmsr(branch_switch_msr());

	branch_pause();
	branch_read(&stack);
	branch_clear();
	wrmsr(branch_switch_msr(), control);
	for (unsigned age = 0; age < stack.count; age++)
		found |= on_path(&match, &stack.at[age]);
	return found;
}

static void expect_frozen(bool frozen, unsigned number, const char *when)
{
	const struct counter_name counter = value_name(number);

	if (branch_caps()->freeze == BRANCH_FREEZE_STATUS)
		expect_that(FIELD_GET(STATUS_BRANCHES_FROZEN, rdmsr(counter_caps()->status_msr)),
		            exactly(frozen), "%s bit 58, after an overflow of %s %s,", STATUS_NAME,
		            counter.text, when);
	expect_that(is_recording(),
	            exactly(!frozen || branch_caps()->freeze == BRANCH_FREEZE_STATUS),
	            "%s, after an overflow of %s %s,", branch_names()->enable, counter.text, when);
	EXPECT(records_a_chain() != frozen,
	       "branches are %s after an overflow of %s %s, and %s is %d",
	       frozen ? "still recorded" : "not recorded", counter.text, when, FREEZE_BIT,
	       (bool)(rdmsr(MSR_DEBUGCTL) & DEBUGCTL_FREEZE_LBR_ON_PMI));
}

static void overflow_with(uint64_t freeze_bits, unsigned number, bool interrupts)
{
	const uint64_t both = DEBUGCTL_FREEZE_LBR_ON_PMI | DEBUGCTL_FREEZE_COUNTERS_ON_PMI;

	end_overflows(busy_counters());
	branch_resume();
	wrmsr(MSR_DEBUGCTL, (rdmsr(MSR_DEBUGCTL) & ~both) | freeze_bits);
	REQUIRE(raise_overflows(BIT(number), interrupts ? BIT(number) : 0) || !interrupts,
	        "an overflow of %s raises no interrupt", value_name(number).text);
}

static void check_freeze(unsigned number)
{
	overflow_with(DEBUGCTL_FREEZE_LBR_ON_PMI, number, true);
	expect_frozen(true, number, "that interrupts");

	const uint64_t count = value_of(number);

	counters_clear_status(BIT(number));
	expect_frozen(true, number, "whose own status bit is cleared");
	expect_that(value_of(number) - count, at_least(1),
	            "the rise of %s while the branch records are frozen", value_name(number).text);
	branch_thaw();
	branch_resume();
	expect_frozen(false, number, "and the end of its freeze");

	overflow_with(DEBUGCTL_FREEZE_LBR_ON_PMI, number, false);
	expect_frozen(false, number, "that does not interrupt");
	overflow_with(0, number, true);
	expect_frozen(false, number, "with no freeze asked for");
	if (is_intel() && !is_guest()) {
		overflow_with(DEBUGCTL_FREEZE_COUNTERS_ON_PMI, number, true);
		expect_frozen(false, number, "that freezes only the counters");
	}
}

CHECK(lbr_freeze_bit, .name = "lbr.freeze-bit", .needs = can_freeze,
      .about = "Any counter's interrupt freezes the records, only with DEBUGCTL bit 11, until it "
               "is ended")
{
	test_acquire_branches(BIT(BRANCHES_ANY));
	for_each_bit(number, busy_counters())
		check_freeze(number);
}
