/* Where records go: the threshold, the buffer's end, and nowhere once PEBS is off. */
#include <inttypes.h>
#include <string.h>

#include "arch/x86/clock/wait.h"
#include "kernel/test.h"
#include "pmu/branch/branch.h"
#include "tests/rig/pebs_records.h"

#define PERIOD 10007
#define SHORT_PERIOD 257
#define BATCH 3
#define STEPS_IN_A_PERIOD 4
#define POISON 0xa5
#define EMULATED_TURNS 1500
#define STOPS 8
#define BRANCHES_ASKED 8

static void mask_interrupt(void)
{
	apic_write(APIC_LVT_PERFORMANCE, APIC_NMI | APIC_MASKED);
}

/* It reads the status first, so a record that comes between the two reads cannot make it wrong. */
static bool says_threshold(void)
{
	const bool says = rdmsr(MSR_INTEL_GLOBAL_STATUS) & pebs_status_bit();
	const struct pebs_buffer buffer = pebs_buffer();

	REQUIRE(!says || buffer.written >= buffer.threshold,
	        "bit %d of IA32_PERF_GLOBAL_STATUS is set with %zu bytes of records, and a "
	        "threshold of %zu",
	        __builtin_ctzll(pebs_status_bit()), buffer.written, buffer.threshold);
	return says;
}

static void run_to_threshold(const struct event_attr *attr)
{
	for (unsigned step = 0; pebs_buffer().written < pebs_buffer().threshold; step++) {
		REQUIRE(step < 2 * BATCH * STEPS_IN_A_PERIOD,
		        "the records never reach the threshold");
		says_threshold();
		pebs_loop(pebs_turns_for(attr, attr->period / STEPS_IN_A_PERIOD));
	}
}

static void expect_status_at_threshold(const struct event_attr *attr)
{
	struct event *event = open_here(*attr);

	event_start(event);
	mask_interrupt();
	run_to_threshold(attr);
	EXPECT(says_threshold(),
	       "the index is at the threshold, but bit %d of IA32_PERF_GLOBAL_STATUS is clear",
	       __builtin_ctzll(pebs_status_bit()));
	event_close(event);
}

static void expect_interrupt_at_threshold(const struct event_attr *attr)
{
	struct event *event = open_here(*attr);

	event_start(event);
	for (unsigned step = 0; !ring_count(&event->ring); step++) {
		REQUIRE(step < 2 * BATCH * STEPS_IN_A_PERIOD,
		        "no interrupt comes at the threshold");
		pebs_loop(pebs_turns_for(attr, attr->period / STEPS_IN_A_PERIOD));
	}
	expect_that(ring_count(&event->ring), exactly(BATCH),
	            "the records at the threshold's interrupt");
	event_close(event);
}

/* A hypervisor emulates CPUID, and must not announce a record that it cannot write. */
static void expect_no_empty_threshold(void)
{
	struct event_attr attr = pebs_loop_attr(SHORT_PERIOD);

	attr.config = HARDWARE_INSTRUCTIONS;

	struct event *event = open_here(attr);

	event_start(event);
	mask_interrupt();
	for (unsigned turn = 0; turn < EMULATED_TURNS && !says_threshold(); turn++) {
#pragma GCC unroll 8
		for (unsigned i = 0; i < 8; i++)
			cpuid_raw(0, 0);
	}
	event_close(event);
}

CHECK(pebs_threshold, .name = "pebs.threshold", .needs = has_pebs,
      .about = "The status bit and the interrupt come when the index reaches the threshold, and "
               "only then")
{
	struct event_attr attr = pebs_loop_attr(pebs_period_past_skid(PERIOD));

	attr.batch = BATCH;
	expect_status_at_threshold(&attr);
	expect_interrupt_at_threshold(&attr);
	expect_no_empty_threshold();
}

static size_t poison_left(const void *memory, size_t size)
{
	const unsigned char *bytes = memory;
	size_t intact = 0;

	for (size_t i = 0; i < size; i++)
		intact += bytes[i] == POISON;
	return intact;
}

CHECK(pebs_full, .name = "pebs.full", .needs = has_pebs,
      .about = "A full buffer takes no more records: none goes past its end, or over the first")
{
	struct event_attr attr = pebs_loop_attr(SHORT_PERIOD);

	attr.record_groups = pebs_caps()->groups & (PEBS_GROUP_REGISTERS | PEBS_GROUP_XMM);

	struct event *event = open_here(attr);
	const size_t size = 8 * pebs_record_qwords(pebs_caps()->format, attr.record_groups);
	char *start = (char *)pebs_buffer().start;
	char *first = test_memory(size);

	memset(start + PEBS_BUFFER_SIZE, POISON, PAGE_SIZE);
	event_start(event);
	mask_interrupt();
	pebs_loop(pebs_turns_for(&attr, 4 * SHORT_PERIOD));
	memcpy(first, start, size);
	/* An assist can swallow events, so it goes on for as long as the index moves. */
	for (size_t before = 0; before < pebs_buffer().written && before <= PEBS_BUFFER_SIZE;) {
		before = pebs_buffer().written;
		pebs_loop(pebs_turns_for(&attr, 4 * SHORT_PERIOD));
	}
	const size_t written = pebs_buffer().written;

	if (pebs_caps()->format == PEBS_FORMAT_ARCHITECTURAL)
		expect_that(FIELD_GET(INDEX_FULL, rdmsr(MSR_PEBS_INDEX)), exactly(1),
		            "IA32_PEBS_INDEX.FULL, once records no longer fit,");
	event_stop(event);
	expect_that(written, between(PEBS_BUFFER_SIZE - 2 * size, PEBS_BUFFER_SIZE),
	            "the index of a full buffer");
	expect_that(poison_left(start + PEBS_BUFFER_SIZE, PAGE_SIZE), exactly(PAGE_SIZE),
	            "the bytes left intact in the page after the buffer");
	EXPECT(memcmp(first, start, size) == 0, "a full buffer's first record was overwritten");
}

/* It stops at each part of a period in turn, and then lets the same counter overflow without PEBS.
 */
static void expect_nothing_written(void)
{
	const struct event_attr attr = pebs_loop_attr(SHORT_PERIOD);
	const uint64_t turns = pebs_turns_for(&attr, SHORT_PERIOD);
	struct event *event = open_here(attr);
	const struct counter *counter = counter_of(event);
	const struct pebs_buffer buffer = pebs_buffer();

	for (unsigned stop = 0; stop < STOPS; stop++) {
		event_start(event);
		pebs_loop(2 * turns + turns * stop / STOPS);
		counters_enable(0);
		event_read(event);
		memset(buffer.start, POISON, PAGE_SIZE);
		event_stop(event);
		wrmsr(counter->value_msr, -(uint64_t)SHORT_PERIOD & counter->value_mask);
		counter_write_select(counter->number,
		                     counter->code.config | SELECT_KERNEL | SELECT_ENABLE);
		counters_enable(BIT(counter->number));
		pebs_loop(3 * turns);
		counters_enable(0);
		counter_write_select(counter->number, 0);
		require_that(pebs_buffer().written, exactly(0),
		             "the bytes of records after PEBS was turned off");
		require_that(poison_left(buffer.start, PAGE_SIZE), exactly(PAGE_SIZE),
		             "the bytes left intact in the buffer's first page after PEBS was "
		             "turned off");
	}
	REQUIRE(ring_count(&event->ring), "PEBS gave no record even while it was on");
	event_close(event);
}

static void expect_no_branches_leaked(void)
{
	struct event_attr attr = pebs_loop_attr(SHORT_PERIOD);
	struct branch_filter filter;
	struct error ignored;

	/* Acquiring the branch records empties them. A guest that is denied them must see none. */
	if (branch_filter_from_words(BIT(BRANCHES_ANY), true, true, &filter, &ignored) &&
	    branch_acquire(&filter, &ignored))
		branch_release();
	attr.record_groups =
	        PEBS_GROUP_BRANCHES | FIELD_PUT(PEBS_BRANCHES_LESS_ONE, BRANCHES_ASKED - 1);

	const struct pebs_records *records = pebs_record_loop(open_here(attr), STOPS);

	for (const struct pebs_record *record = records->at; record < records->at + records->count;
	     record++)
		for (size_t i = 0; i < record->branch_count; i++)
			require_that(record->branches[BRANCH_QWORDS * i] |
			                     record->branches[BRANCH_QWORDS * i + 1],
			             exactly_hex(0),
			             "with LBR empty and off, FROM or TO of a record's entry %zu",
			             i);
}

CHECK(pebs_off, .name = "pebs.off", .needs = has_pebs,
      .about = "Nothing is written once PEBS is off, and a record leaks no branches while LBR is "
               "off")
{
	expect_nothing_written();
	if (pebs_caps()->groups & PEBS_GROUP_BRANCHES)
		expect_no_branches_leaked();
}
