/* What the records hold: addresses, order, depth, cycles and mispredictions. */
#include <inttypes.h>

#include "kernel/known_code.h"
#include "lib/random.h"
#include "nmi/nmi.h"
#include "tests/checks/branch/registers.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/event_loops.h"
#include "tests/rig/register_bits.h"

/* The branches before the chain decide where in a ring its newest entry lies. */
static void record_lead(unsigned branches)
{
	branch_clear();
	record_spin(branches);
}

CHECK(lbr_chain_order, .name = "lbr.chain", .needs = has_running_branch_records,
      .about = "A known chain of branches is recorded newest first, with exact addresses and types")
{
	struct branch_stack stack = {0};

	test_acquire_branches(BIT(BRANCHES_ANY));
	for (unsigned lead = 1; lead <= branch_caps()->depth; lead++) {
		record_lead(lead);
		if (!expect_in_some_try("the chain", try_chain, &stack))
			return;
	}
	if (stack.non_branches && branch_caps()->logs_non_branches)
		test_erratum("1452", "entries marked as no branch, and dropped: %u",
		             stack.non_branches);
	else if (stack.non_branches)
		test_observe("entries marked as no branch, as in erratum 1452: %u",
		             stack.non_branches);
}

static bool try_filling(void *context, struct error *error)
{
	struct branch_stack *stack = context;

	branch_clear();
	record_chain();
	branch_read(stack);

	const unsigned filled = stack->count + stack->non_branches;

	return filled == branch_caps()->depth ||
	       refuse(error, "%u entries of %s are in use, expected %u", filled,
	              branch_names()->from, branch_caps()->depth);
}

CHECK(lbr_depth, .name = "lbr.depth", .needs = has_running_branch_records,
      .about = "The stack fills to its full depth, empties when cleared, and stays so while paused")
{
	struct branch_stack stack;

	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_in_some_try("a full stack", try_filling, &stack);

	branch_clear();
	lbr_chain(1);
	branch_read(&stack);
	expect_that(stack.count, exactly(0), "the number of entries after clearing, with %s = 0,",
	            branch_names()->enable);
}

static const char *has_cycles(void)
{
	if (has_running_branch_records() ||
	    (branch_caps()->has_cycles && branch_caps()->type_filter))
		return has_running_branch_records();
	return "this CPU's branch records hold no cycle count";
}

#define MOST_CYCLES 0xffff
#define GAP_OVERHEAD 200 /* cycles: two fences, and the end of the loop */

/* Tolerance: as in pmc.cycles. */
static struct expected cycles_of_gap(uint64_t turns)
{
	const uint64_t instructions = (GAP_ADDITIONS + 2) * turns;
	const uint64_t most = is_guest() ? 4 * instructions : instructions * 3 / 2;

	return between(min_u64(GAP_ADDITIONS * turns * 19 / 20, MOST_CYCLES),
	               min_u64(most + GAP_OVERHEAD, MOST_CYCLES));
}

static bool try_gap(void *context, struct error *error)
{
	const uint64_t turns = *(const uint64_t *)context;
	const struct expected expected = cycles_of_gap(turns);
	const struct path_match match = {.path = &lbr_gap_path, .least = lbr_gap_path.count};
	const char *name = branch_caps()->info_msr ? branch_names()->info : branch_names()->to;
	struct branch_stack stack;

	branch_resume();
	lbr_gap(turns);
	branch_pause();
	branch_read(&stack);
	stack.count = min_u64(stack.count, lbr_gap_path.count);
	if (!path_matches(&match, &stack, error))
		return false;

	const struct branch_entry *quick = &stack.at[0];
	const struct branch_entry *slow = &stack.at[1];

	if (!quick->has_cycles || !slow->has_cycles)
		return refuse(error, "%s.CYC_CNT_VALID is 0, expected 1", name);
	if (quick->cycles > GAP_OVERHEAD)
		return refuse(error, "that of %s is %u for two jumps in a row, expected 0 to %d",
		              name, quick->cycles, GAP_OVERHEAD);
	return is_as_expected(slow->cycles, expected) ||
	       refuse(error,
	              "that of %s is %u for %" PRIu64 " dependent additions, expected %" PRIu64
	              " to %" PRIu64,
	              name, slow->cycles, GAP_ADDITIONS * turns, expected.least, expected.most);
}

/* The loop between the jumps takes from a few cycles to 128 or more. */
static void check_low_cycle_bits(void)
{
	struct bit_tally tally = {0};
	struct branch_stack stack;

	for (uint64_t turns = 1; turns <= 128; turns += 1 + turns / 16) {
		branch_resume();
		lbr_gap(1);
		loop_load(turns);
		lbr_gap(1);
		branch_pause();
		branch_read(&stack);
		for (unsigned age = 0; age < stack.count; age++)
			if (stack.at[age].has_cycles)
				tally_bits(&tally, stack.at[age].cycles);
	}
	expect_bits_vary(&tally, MASK(6, 0), "the records' cycle count");
}

CHECK(lbr_cycles, .name = "lbr.cycles", .needs = has_cycles,
      .about = "A record counts the cycles since the one before, and stops at 65,535")
{
	const struct branch_filter jumps = {
	        .types = BIT(BRANCH_JUMP), .kernel = true, .user = true};
	struct error error;
	uint64_t turns = 100;

	REQUIRE(branch_acquire(&jumps, &error), "%s", error.text);
	/* Three jumps a time bring the slow one to each place of a ring. */
	for (unsigned i = 0; i < branch_caps()->depth; i++)
		if (!expect_in_some_try("the cycle count", try_gap, &turns))
			return;
	for (; turns * GAP_ADDITIONS < 4 * MOST_CYCLES; turns *= 2)
		expect_in_some_try("the cycle count", try_gap, &turns);
	check_low_cycle_bits();
}

static const char *has_mispredict(void)
{
	return has_running_branch_records()
	               ?: branch_caps()->has_mispredict
	                  ? NULL
	                  : "this CPU's branch records do not mark mispredictions";
}

struct predictions {
	unsigned seen, missed;
};

static void count_predictions(void (*code)(uint64_t), uint64_t argument, const char *branch,
                              struct predictions *predictions)
{
	struct branch_stack stack;

	branch_resume();
	code(argument);
	branch_pause();
	branch_read(&stack);
	for (unsigned age = 0; age < stack.count; age++) {
		if (stack.at[age].from == (uintptr_t)branch &&
		    stack.at[age].path != BRANCH_PATH_WRONG) {
			predictions->seen++;
			predictions->missed += stack.at[age].mispredicted;
		}
	}
}

/* Tolerance: no predictor beats 9 in 10 on random bits, or misses half of a long loop's turns. */
CHECK(lbr_mispredict, .name = "lbr.mispredict", .needs = has_mispredict,
      .about = "A branch on random bits is often marked as mispredicted, and a loop's is not")
{
	const char *name = branch_caps()->info_msr ? branch_names()->info : branch_names()->from;
	struct predictions conditional = {0}, indirect = {0}, loop = {0};
	uint64_t seed = tsc_now();

	test_acquire_branches(BIT(BRANCHES_ANY));
	for (unsigned recorded = 0; recorded < 1024; recorded += branch_caps()->depth) {
		count_predictions(lbr_toss, random_next(&seed), lbr_toss_branch, &conditional);
		count_predictions(lbr_switch, random_next(&seed), lbr_switch_branch, &indirect);
		count_predictions(workload_spin, 200, workload_spin_branch, &loop);
	}
	REQUIRE(conditional.seen && indirect.seen && loop.seen, "the branches were not recorded");
	expect_that(conditional.missed, at_least(conditional.seen / 10 + 1),
	            "the number of %s with bit 63 set, of %u for a random conditional branch,",
	            name, conditional.seen);
	expect_that(indirect.missed, at_least(indirect.seen / 10 + 1),
	            "the number of %s with bit 63 set, of %u for a random indirect jump,", name,
	            indirect.seen);
	expect_that(loop.missed, at_most(loop.seen / 2),
	            "the number of %s with bit 63 set, of %u for a long loop's branch,", name,
	            loop.seen);
}

/* AMD's manual does not say whether an exception is recorded, and a hypervisor takes it first. */
static void check_exception(bool recorded)
{
	struct branch_records records;
	struct branch_stack stack;
	const uint32_t control_msr = branch_switch_msr();
	uint32_t ud2;
	uint32_t source = 0; /* format 0 holds only 32 bits of an address */

	idt_set_stub(VECTOR_INVALID_OPCODE, exception_entry);
	branch_clear();
	branch_resume();
	asm volatile("lea 1f(%%rip), %0; 1: ud2" : "=r"(ud2) : : "memory");

	const uint64_t control = rdmsr(control_msr);

	branch_pause();
	branch_save(&records);
	branch_stack_decode(branch_caps(), &records, &stack);
	for (unsigned age = 0; age < stack.count; age++)
		if ((uint32_t)stack.at[age].to == (uint32_t)(uintptr_t)exception_entry)
			source = stack.at[age].from;
	expect_if(!recorded || (has_intel_records() && !is_guest()), source,
	          exactly_hex(recorded ? ud2 : 0),
	          "%s[31:0] of the entry that leads to the handler of a #UD", branch_names()->from);
	expect_that((bool)(control & branch_names()->enable_bit), exactly(1), "%s, after a #UD,",
	            branch_names()->enable);
}

CHECK(lbr_far_branches, .name = "lbr.far", .needs = has_running_branch_records,
      .about = "An IRET and a far return are far branches, and on Intel so is an exception")
{
	test_acquire_branches(BIT(BRANCHES_ANY));
	expect_in_some_try("jumps and IRETs", try_far, NULL);
	check_exception(true);
	branch_release();
	if (branch_caps()->type_filter) {
		const struct branch_filter near = {
		        .types = BRANCH_ANY_TYPE & ~BIT(BRANCH_FAR), .kernel = true, .user = true};
		struct error error;

		REQUIRE(branch_acquire(&near, &error), "%s", error.text);
		check_exception(false);
	}
}

#define INSERTS_LISTED BIT(12) /* among the architectural events */
#define INSERTS_ARCHITECTURAL 0x01e4
#define INSERTS_HASWELL_ON 0x20cc
#define INSERT_TURNS UINT64_C(50)

/* 0 if the CPU has no such event that the kernel knows. */
static uint64_t inserts_event(void)
{
	const struct branch_caps *caps = branch_caps();

	if (counter_caps()->architectural_events & INSERTS_LISTED)
		return INSERTS_ARCHITECTURAL;
	if (caps->kind == BRANCH_KIND_LEGACY &&
	    (caps->format == LBR_FORMAT_FLAGS_TSX || caps->format == LBR_FORMAT_INFO))
		return INSERTS_HASWELL_ON;
	return 0;
}

static const char *counts_inserts(void)
{
	const char *why_not = has_running_branch_records() ?: has_counters();

	if (why_not || (inserts_event() && !is_guest()))
		return why_not;
	return "no counter is known to count this CPU's branch records";
}

CHECK(lbr_inserts, .name = "lbr.inserts", .needs = counts_inserts,
      .about = "A counter of new records gives those that pass the filter, to 5%, and none while "
               "off")
{
	struct event *event = open_or_skip(
	        &(struct event_attr){.type = EVENT_TYPE_RAW, .config = inserts_event()}, NULL);
	const struct counter_name name = value_name(counter_of(event)->number);
	const uint64_t jumps = INSERT_TURNS * CHAIN_ROUNDS;

	test_acquire_branches(BIT(BRANCHES_IND_JMP));
	expect_that(count_turns(event, lbr_chain, INSERT_TURNS), at_most(jumps / 20),
	            "%s, counting LBR inserts with %s = 0,", name.text, branch_names()->enable);
	branch_resume();
	expect_that(count_turns(event, lbr_chain, INSERT_TURNS), within(jumps / 20, jumps),
	            "%s, counting LBR inserts of known indirect jumps,", name.text);
}
