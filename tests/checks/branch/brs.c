/* The fields of DebugExtnCfg, which controls Zen3's branch sampling. */
#include "tests/checks/branch/registers.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/event_loops.h"
#include "tests/rig/overflow.h"

#define BRS_COUNTER MASK(26, 24)
#define BRS_STATE (BRS_ENABLE | BRS_VALID | BRS_NEXT_INDEX)
#define SLOW_TURNS 400 /* past the overflow, and then for more than a stack */

static void write_control(bool enable, unsigned counter)
{
	wrmsr(MSR_AMD_DEBUG_EXTN_CFG,
	      BRS_MUST_BE_SET | FIELD_PUT(BRS_ENABLE, enable) | FIELD_PUT(BRS_COUNTER, counter));
}

static uint32_t to_msr(unsigned slot)
{
	return MSR_AMD_BRANCH_TO + 2 * slot;
}

/* Returns what such an entry reads as. */
static uint64_t mark_stale(void)
{
	for (unsigned slot = 0; slot < branch_caps()->depth; slot++)
		wrmsr(to_msr(slot), BRS_STALE);
	return rdmsr(to_msr(0));
}

static unsigned count_fresh(uint64_t stale)
{
	unsigned fresh = 0;

	for (unsigned slot = 0; slot < branch_caps()->depth; slot++)
		fresh += rdmsr(to_msr(slot)) != stale;
	return fresh;
}

/* The loop is slow, so that an NMI that is not held comes before the stack is full. */
static void overflow_once(struct overflow *overflow, bool enable, unsigned chosen)
{
	const unsigned number = overflow->counter->number;
	const bool records = enable && chosen == number;
	const unsigned depth = branch_caps()->depth;
	const uint64_t stale = mark_stale();

	write_control(enable, chosen);
	overflow_arm(overflow);
	loop_chain(SLOW_TURNS);
	REQUIRE(overflow_wait(overflow),
	        "an overflow of PERF_CTR%u raises no NMI, with DebugExtnCfg.BRSMEN = %d and PMC = "
	        "%u",
	        number, enable, chosen);
	overflow_disarm(overflow);
	expect_that(count_fresh(stale), exactly(records ? depth : 0),
	            "the number of new SampBrTo entries after an overflow of PERF_CTR%u, with "
	            "DebugExtnCfg.BRSMEN = %d and PMC = %u,",
	            number, enable, chosen);
	expect_that(rdmsr(MSR_AMD_DEBUG_EXTN_CFG) & BRS_STATE,
	            exactly_hex(records ? BRS_VALID : FIELD_PUT(BRS_ENABLE, enable)),
	            "DebugExtnCfg (BRSMEN, VB and MSROFF) after an overflow of PERF_CTR%u, with "
	            "BRSMEN = %d and PMC = %u,",
	            number, enable, chosen);
	/* Tolerance: the branch that overflows may be the first that is recorded. */
	if (records)
		expect_that(overflow->overshoot, at_least(depth - 1),
		            "PERF_CTR%u, counting taken branches while its NMI is held,", number);
}

/* From the overflow to the end of the recording there are fewer branches than a stack holds. */
static void end_early(struct overflow *overflow)
{
	const struct counter *counter = overflow->counter;
	const uint64_t stale = mark_stale();

	write_control(true, counter->number);
	overflow_arm(overflow);
	wrmsr(counter->value_msr, -COUNTER_MIN_PERIOD & counter->value_mask);
	loop_chain(6);

	const uint64_t control = rdmsr(MSR_AMD_DEBUG_EXTN_CFG);

	write_control(false, counter->number);
	EXPECT(overflow_wait(overflow),
	       "the NMI of PERF_CTR%u stays held after DebugExtnCfg.BRSMEN is cleared",
	       counter->number);
	overflow_disarm(overflow);

	const unsigned fresh = count_fresh(stale);

	/* Tolerance: two branches between the read and the write. A full stack has wrapped. */
	if (fresh < branch_caps()->depth)
		expect_that(FIELD_GET(BRS_NEXT_INDEX, control), within(2, fresh),
		            "DebugExtnCfg.MSROFF, with %u new SampBrTo entries,", fresh);
}

CHECK(lbr_brs, .name = "lbr.brs", .needs = has_brs,
      .about = "BRS records 16 branches and holds the NMI, only if it is on and for the chosen "
               "counter")
{
	const uint64_t usable = this_counter_unit()->usable;

	for_each_bit(number, usable) {
		struct event *event = open_here((struct event_attr){
		        .type = EVENT_TYPE_RAW, .config = BRS_EVENT, .counters = BIT(number)});
		struct overflow *overflow = overflow_open(event, &nmi_line);

		for_each_bit(chosen, usable)
			overflow_once(overflow, true, chosen);
		overflow_once(overflow, false, number);
		end_early(overflow);
		overflow_close(overflow);
		event_close(event);
	}
}
