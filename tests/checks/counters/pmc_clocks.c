/* The events that count time, against each other, the TSC, and the registers that run freely. */
#include "arch/x86/clock/core_clock.h"
#include "arch/x86/cpu/msr.h"
#include "kernel/known_code.h"
#include "lib/tuning.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/event_loops.h"
#include "tests/rig/register_bits.h"

#define TURNS UINT64_C(8000)
#define CHAIN_CYCLES (CHAIN_ADDITIONS * TURNS)
#define CHAIN_INSTRUCTIONS ((CHAIN_ADDITIONS + 2) * TURNS)

#define INTEL_SLOTS 0x01a4
#define INTEL_SLOTS_LISTED BIT(7) /* among the architectural events */

#define MSR_IRPERF_COUNT 0xc00000e9
#define HWCR_EFF_FREQ_READ_ONLY_LOCK BIT(27)
#define HWCR_IRPERF_EN BIT(30)
#define CPUID_80000008_EBX_IRPERF BIT(1)

/* The quickest run of the chain. Its clock's rate can change, so all are taken in the same runs. */
static struct {
	uint64_t ticks;
	struct core_clock clock;
} quickest;

static void timed_chain(uint64_t turns)
{
	const struct core_clock before = core_clock_now();
	const uint64_t began = tsc_now();

	loop_chain(turns);

	const uint64_t ticks = tsc_now() - began;
	const struct core_clock clock = core_clock_since(before);

	if (turns >= TURNS && ticks < quickest.ticks) {
		quickest.ticks = ticks;
		quickest.clock = clock;
	}
}

static struct group_counts count_chain(struct event *leader)
{
	if (!leader)
		test_skip("no counter takes the event");
	quickest.ticks = UINT64_MAX;

	struct group_counts counts = count_group(leader, timed_chain, TURNS);

	for_each_bit(number, is_guest() ? counts.counters : 0) {
		if (counts.of[number])
			continue;
		test_observe(
		        "%s counts nothing; a hypervisor can filter an event, or keep a counter",
		        value_name(number).text);
		counts.counters &= ~BIT(number);
	}
	event_close(leader);
	return counts;
}

static struct event *fill_with(enum hardware_event id)
{
	return fill_group(&(struct event_attr){.type = EVENT_TYPE_HARDWARE, .config = id}, NULL);
}

/* A guest shares its core with other guests' threads, which can slow it down several times. */
CHECK(pmc_cycles, .name = "pmc.cycles", .needs = has_counters,
      .about = "Each counter gives a chain of additions a cycle each, and agrees with APERF to 10%")
{
	const struct group_counts cycles = count_chain(fill_with(HARDWARE_CYCLES));
	const uint64_t most = is_guest() ? 4 * CHAIN_INSTRUCTIONS : CHAIN_INSTRUCTIONS * 3 / 2;

	if (!is_guest() && (cpuid(6, 0).ecx & CPUID_6_ECX_APERF_MPERF))
		expect_that(quickest.clock.mperf, at_least(1), "the rise of MPERF in a loop");
	for_each_bit(number, cycles.counters) {
		const unsigned first = __builtin_ctzll(cycles.counters);

		expect_that(cycles.of[number], between(CHAIN_CYCLES * 19 / 20, most),
		            "%s, counting the cycles of %d dependent additions,",
		            value_name(number).text, (int)CHAIN_CYCLES);
		expect_that(cycles.of[number], within(cycles.of[first] / 50, cycles.of[first]),
		            "%s, counting the same cycles as %s,", value_name(number).text,
		            value_name(first).text);
		if (!quickest.clock.mperf)
			continue;

		const uint64_t by_aperf =
		        scale_u64(quickest.ticks, quickest.clock.aperf, quickest.clock.mperf);

		expect_if(!is_guest(), cycles.of[number], within(by_aperf / 10, by_aperf),
		          "%s, counting cycles, against TSC x APERF / MPERF,",
		          value_name(number).text);
	}
}

/* A guest's TSC can be scaled. */
CHECK(pmc_reference_cycles, .name = "pmc.reference-cycles", .needs = has_counters,
      .about = "Reference cycles pass at the TSC's rate, to within 10%")
{
	const struct group_counts cycles = count_chain(fill_with(HARDWARE_REF_CYCLES));
	const struct expected like_tsc = is_guest()
	                                         ? between(quickest.ticks / 4, 4 * quickest.ticks)
	                                         : within(quickest.ticks / 10, quickest.ticks);

	for_each_bit(number, cycles.counters)
		expect_that(cycles.of[number], like_tsc,
		            "%s, counting reference cycles, against the TSC,",
		            value_name(number).text);
}

static const char *has_slots(void)
{
	const bool listed = counter_caps()->architectural_events & INTEL_SLOTS_LISTED;

	if (has_counters() || listed || (this_counter_unit()->usable & FIXED_COUNTER(3)))
		return has_counters();
	return "this core does not count top-down slots";
}

/* In tenths. A guest's thread can share the slots of its core with another. */
static struct expected slots_in_a_cycle(void)
{
	static const struct {
		const char *core;
		uint64_t width;
	} widths[] = {{"Sunny Cove", 5},
	              {"Golden Cove", 6},
	              {"Redwood Cove", 6},
	              {"Lion Cove", 8},
	              {"Cougar Cove", 8}};

	for (size_t i = 0; i < ARRAY_SIZE(widths) && !is_guest(); i++)
		if (is_design(widths[i].core))
			return within(widths[i].width, 10 * widths[i].width);
	return between(is_guest() ? 10 : 30, 120);
}

CHECK(pmc_slots, .name = "pmc.slots", .needs = has_slots,
      .about = "Each counter of top-down slots gives the core's width for every cycle, to 10%")
{
	const bool listed = counter_caps()->architectural_events & INTEL_SLOTS_LISTED;
	const struct event_attr attr = {.type = EVENT_TYPE_RAW,
	                                .config = INTEL_SLOTS,
	                                .counters = listed ? 0 : FIXED_COUNTER(3)};
	struct event *leader = open_hardware(HARDWARE_CYCLES, 0, NULL);

	counter_pin(leader);

	const unsigned clock = counter_of(leader)->number;
	const struct group_counts counts = count_chain(fill_group(&attr, leader));
	const struct expected tenths = slots_in_a_cycle();

	for_each_bit(number, counts.counters & BIT(clock) ? counts.counters & ~BIT(clock) : 0)
		expect_that(counts.of[number],
		            between(tenths.least * counts.of[clock] / 10,
		                    tenths.most * counts.of[clock] / 10),
		            "%s, counting TOPDOWN.SLOTS, against cycles,", value_name(number).text);
}

static const char *has_irperf(void)
{
	const bool listed = boot_cpu_model.vendor == VENDOR_AMD &&
	                    (cpuid(0x80000008, 0).ebx & CPUID_80000008_EBX_IRPERF);

	if (has_counters())
		return has_counters();
	if (listed && is_guest())
		return "a hypervisor does not pass IRPerfCount on";
	return listed ? NULL : "only AMD has IRPerfCount, from Zen on";
}

/* The least of several runs. It is read while it is off, so a count must outlast its enable. */
static uint64_t count_irperf(bool enabled)
{
	const uint64_t hwcr = rdmsr(MSR_AMD_HWCR), off = hwcr & ~HWCR_IRPERF_EN;
	uint64_t least = UINT64_MAX;

	wrmsr(MSR_AMD_HWCR, off);
	for (unsigned run = 0; run < COUNTING_RUNS; run++) {
		const uint64_t before = rdmsr(MSR_IRPERF_COUNT);

		wrmsr(MSR_AMD_HWCR, off | FIELD_PUT(HWCR_IRPERF_EN, enabled));
		loop_chain(TURNS);
		wrmsr(MSR_AMD_HWCR, off);
		least = min_u64(least, rdmsr(MSR_IRPERF_COUNT) - before);
	}
	wrmsr(MSR_AMD_HWCR, hwcr);
	return least;
}

/* Most firmware makes it read-only. */
static void check_irperf_write(void)
{
	const uint64_t hwcr = rdmsr(MSR_AMD_HWCR);

	if (hwcr & HWCR_EFF_FREQ_READ_ONLY_LOCK)
		return;
	wrmsr(MSR_AMD_HWCR, hwcr & ~HWCR_IRPERF_EN);

	const struct stored count = stored_bits("IRPerfCount", MSR_IRPERF_COUNT, MASK(47, 0));

	expect_each_bit_stored(&count);
	wrmsr(MSR_AMD_HWCR, hwcr);
}

CHECK(pmc_irperf, .name = "pmc.irperf", .needs = has_irperf,
      .about = "AMD's free-running counter gives a loop's instructions to 1%, only while enabled")
{
	const struct expected loop = within(CHAIN_INSTRUCTIONS / 100, CHAIN_INSTRUCTIONS);
	const uint64_t count = count_irperf(true);

	expect_that(count_irperf(false), exactly(0),
	            "the rise of IRPerfCount with HWCR.IRPerfEn clear");
	if (!is_as_expected(count, loop) && amd_zen_generation(&boot_cpu_model) == 1)
		test_erratum("1054", "IRPerfCount is inaccurate");
	else
		expect_that(count, loop, "the rise of IRPerfCount in a loop of known instructions");
	check_irperf_write();
}
