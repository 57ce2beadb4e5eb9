/* Counts of code whose every instruction is known. */
#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/user.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/experiment.h"
#include "kernel/known_code.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/event_loops.h"

#define TURNS UINT64_C(4000)
#define SELECT_AMD_GUEST_ONLY BIT(40)
#define SELECT_AMD_HOST_ONLY BIT(41)

/* A hypervisor's filter can forbid an event, which then counts nothing. */
static void skip_if_filtered(uint64_t count, const char *events)
{
	if (!count && is_guest())
		test_skip("no %s are counted; the hypervisor may filter the event", events);
}

/* Some cores miscount instructions, by how much no document says. Up to a twentieth is let pass. */
static void expect_count(const struct counter *counter, uint64_t count, struct expected expected,
                         const char *what)
{
	const struct counter_model *model = counter_caps()->model;
	const bool instructions = counter->event.route.kind == EVENT_HARDWARE &&
	                          counter->event.route.config == HARDWARE_INSTRUCTIONS;
	const struct expected lenient = between(expected.least - expected.least / 20,
	                                        expected.most + max_u64(expected.most, TURNS) / 20);

	if (instructions && (model->errata & COUNTER_INEXACT_INSTRUCTIONS) &&
	    !is_as_expected(count, expected)) {
		if (is_as_expected(count, lenient))
			test_erratum(model->inexact_instructions_name,
			             "%s, counting %s, is %" PRIu64 ", not %" PRIu64 " to %" PRIu64,
			             value_name(counter->number).text, what, count, expected.least,
			             expected.most);
		expected = lenient;
	}
	expect_that(count, expected, "%s, counting %s,", value_name(counter->number).text, what);
}

static void expect_retired(const struct counter *counter, uint64_t count, uint64_t expected,
                           const char *what)
{
	expect_count(counter, count, within(SLACK, expected), what);
}

static void expect_on_each_counter(enum hardware_event id, const char *events, uint64_t expected)
{
	for_each_bit(number, this_counter_unit()->usable) {
		struct event *event = open_on_counter(id, number);

		if (!event)
			continue;

		const uint64_t count = count_turns(event, workload_spin, TURNS);

		if (!counter_is_fixed(number) &&
		    number == (unsigned)__builtin_ctzll(this_counter_unit()->usable))
			skip_if_filtered(count, events);
		expect_retired(counter_of(event), count, expected, events);
		event_close(event);
	}
}

CHECK(pmc_instructions, .name = "pmc.instructions", .needs = has_counters,
      .about = "Each counter gives the instructions of a known loop, to within 8")
{
	expect_on_each_counter(HARDWARE_INSTRUCTIONS, "instructions of a known loop", 2 * TURNS);
}

CHECK(pmc_branches, .name = "pmc.branches", .needs = has_counters,
      .about = "Each counter gives the branches of a known loop, to within 8")
{
	expect_on_each_counter(HARDWARE_BRANCHES, "branches of a known loop", TURNS);
}

static const struct event_attr l1_loads = {
        .type = EVENT_TYPE_HW_CACHE, .config = CACHE_CONFIG(CACHE_L1D, CACHE_READ, CACHE_ACCESS)};

CHECK(pmc_loads, .name = "pmc.loads", .needs = has_counters,
      .about = "This core's encoding of L1-dcache-loads counts a known loop's loads, to 10%")
{
	struct event *event = open_or_skip(&l1_loads, NULL);
	const uint64_t loads = count_turns(event, loop_load, TURNS);

	skip_if_filtered(loads, "loads");
	/* AMD counts loads that never retire, too. */
	expect_that(loads, within(TURNS / 10, TURNS), "%s, counting the loads of a known loop,",
	            value_name(counter_of(event)->number).text);
}

static void spin_in_ring_3(uint64_t turns)
{
	user_call(workload_spin, turns);
}

static const struct rings {
	bool kernel, user;
	const char *name;
} ring_choices[] = {
        {.kernel = true, .name = "ring 0"},
        {.user = true, .name = "ring 3"},
        {.kernel = true, .user = true, .name = "both rings"},
};

static void expect_in_ring(struct event *event, const struct rings *chosen, bool ring_3,
                           uint64_t each_turn)
{
	/* A clock gets a longer loop, since the way to ring 3 takes no fixed time. */
	const uint64_t turns = each_turn ? TURNS : 10 * TURNS;
	const uint64_t count = count_turns(event, ring_3 ? spin_in_ring_3 : workload_spin, turns);
	const bool counted = ring_3 ? chosen->user : chosen->kernel;
	const struct counter *counter = counter_of(event);
	char what[96];

	snprintf(what, sizeof(what), "a loop in ring %d with %s set for %s", ring_3 ? 3 : 0,
	         select_name(counter->number).text, chosen->name);
	if (each_turn)
		expect_retired(counter, count, counted ? each_turn * turns : 0, what);
	else
		expect_that(count, counted ? at_least(turns / 8) : at_most(turns / 16),
		            "%s, counting %s,", value_name(counter->number).text, what);
}

/* `each_turn` is 0 for a clock. */
static void check_rings(struct event_attr attr, uint64_t each_turn)
{
	struct error ignored;

	for (size_t i = 0; i < ARRAY_SIZE(ring_choices); i++) {
		attr.exclude_kernel = !ring_choices[i].kernel;
		attr.exclude_user = !ring_choices[i].user;

		struct event *event = event_open(&attr, this_cpu_number(), NULL, &ignored);

		if (!event)
			return;
		expect_in_ring(event, &ring_choices[i], false, each_turn);
		expect_in_ring(event, &ring_choices[i], true, each_turn);
		event_close(event);
	}
}

static struct event_attr hardware_on(enum hardware_event id, uint64_t counters)
{
	return (struct event_attr){.type = EVENT_TYPE_HARDWARE, .config = id, .counters = counters};
}

CHECK(pmc_rings, .name = "pmc.rings", .needs = has_counters,
      .about = "A counter for ring 0 or ring 3 counts all of that ring and none of the other")
{
	for_each_bit(number, busy_counters()) {
		if (number <= FIRST_FIXED_COUNTER)
			check_rings(hardware_on(HARDWARE_INSTRUCTIONS, BIT(number)), 2);
		else
			check_rings(busy_attr(number), 0);
	}
	check_rings(hardware_on(HARDWARE_BRANCHES, GENERAL_COUNTERS), 1);
	check_rings(hardware_on(HARDWARE_CYCLES, GENERAL_COUNTERS), 0);
}

static const char *has_guest_bit(void)
{
	if (has_counters() || (!is_intel() && !is_guest() && boot_cpu_model.family >= 0x10))
		return has_counters();
	return "only AMD's counters tell a host from its guests, and only outside a guest";
}

static uint64_t count_for(unsigned number, uint64_t host_guest)
{
	set_value(number, 0);
	select_busy(BIT(number), SELECT_KERNEL | SELECT_ENABLE | host_guest);
	run_enabled(BIT(number));
	counter_write_select(number, 0);
	return value_of(number);
}

/* What the host bit does is documented only with SVM on, and the kernel leaves that off. */
CHECK(pmc_guest_only, .name = "pmc.guest-only", .needs = has_guest_bit,
      .about = "An AMD counter that is set to count only in guests counts nothing in the host")
{
	const uint64_t counters = busy_counters();

	for_each_bit(number, counters) {
		expect_that(count_for(number, 0), at_least(1), "%s, with %s.HostGuestOnly = 0,",
		            value_name(number).text, select_name(number).text);
		expect_that(count_for(number, SELECT_AMD_GUEST_ONLY), exactly(0),
		            "%s, with %s.HostGuestOnly = 1,", value_name(number).text,
		            select_name(number).text);
	}
	expect_if(
	        false,
	        count_for(__builtin_ctzll(counters), SELECT_AMD_GUEST_ONLY | SELECT_AMD_HOST_ONLY),
	        at_least(1), "PERF_CTR with PERF_CTL.HostGuestOnly = 3");
}

#define IRET_TURNS UINT64_C(500)

static void check_irets(enum hardware_event id, const char *events, uint64_t least, uint64_t most,
                        enum counter_erratum erratum)
{
	struct event *event = open_hardware(id, 0, NULL);
	const uint64_t count = count_turns(event, loop_iret, IRET_TURNS);

	skip_if_filtered(count, events);
	if (count > most + SLACK && (this_counter_unit()->caps.model->errata & erratum)) {
		test_erratum("SRF7", "%" PRIu64 " IRETs add %" PRIu64 " %s", IRET_TURNS,
		             count - most, events);
		most = count;
	}
	expect_count(counter_of(event), count, between(least - SLACK, most + SLACK), events);
}

CHECK(pmc_iret, .name = "pmc.iret", .needs = has_counters,
      .about = "An IRET counts as one instruction, and as one branch at most")
{
	const uint64_t instructions = IRET_TURN_INSTRUCTIONS * IRET_TURNS;

	check_irets(HARDWARE_INSTRUCTIONS, "instructions", instructions, instructions,
	            COUNTER_IRET_INSTRUCTIONS);
	check_irets(HARDWARE_BRANCHES, "branches", IRET_TURNS, 2 * IRET_TURNS,
	            COUNTER_IRET_BRANCHES);
}

/* A guest's counter that the host has no room for stands still, and that is no fault. */
static void skip_if_crowded(const struct group_counts *counts)
{
	for_each_bit(number, is_guest() ? counts->counters : 0)
		if (!counts->of[number])
			test_skip("%s counts nothing in a full group; the host's NMI watchdog may "
			          "hold a counter",
			          value_name(number).text);
}

/* How far the members' counts of one loop lie apart. */
static uint64_t spread_of_run(struct event *leader)
{
	struct group_counts counts = {0};
	uint64_t least = UINT64_MAX;
	uint64_t most = 0;

	event_reset(leader);
	count_call(leader, workload_spin, TURNS);
	for_each_in_group(event, leader) {
		counts.counters |= BIT(counter_of(event)->number);
		counts.of[counter_of(event)->number] = event_read(event);
	}
	skip_if_crowded(&counts);
	for_each_bit(number, counts.counters) {
		require_that(counts.of[number], at_least(TURNS),
		             "%s, counting the branches of a loop in a full group,",
		             value_name(number).text);
		least = min_u64(least, counts.of[number]);
		most = max_u64(most, counts.of[number]);
	}
	return most - least;
}

CHECK(pmc_group, .name = "pmc.group", .needs = has_counters,
      .about = "A group fills every general counter, starts as one, and takes no more members")
{
	const struct counter_unit *unit = this_counter_unit();
	const uint64_t general = __builtin_popcountll(unit->usable & GENERAL_COUNTERS);
	struct event *leader = open_hardware(HARDWARE_BRANCHES, 0, NULL);
	uint64_t members = 0;
	uint64_t spread = UINT64_MAX;

	for_each_in_group(member, fill_group(&leader->attr, leader))
		members++;
	expect_that(members, exactly(general), "the number of events that a group takes");
	for (unsigned run = 0; run < COUNTING_RUNS; run++)
		spread = min_u64(spread, spread_of_run(leader));
	/* With no global control, each member's select is written in turn. */
	expect_that(spread, at_most(unit->caps.control_msr ? SLACK : SLACK * general),
	            "the spread of a group's counts of one loop");
}

/* One counter has branches and all others instructions, so that any two differ in some round. */
static void check_among_others(unsigned odd_one)
{
	struct event *leader = open_on_counter(HARDWARE_BRANCHES, odd_one);
	const struct event_attr others = hardware_on(HARDWARE_INSTRUCTIONS, 0);

	if (!leader)
		return;

	const struct group_counts counts =
	        count_group(fill_group(&others, leader), workload_spin, TURNS);

	skip_if_crowded(&counts);
	for_each_in_group(member, leader) {
		const struct counter *counter = counter_of(member);

		if (member == leader)
			expect_retired(counter, counts.of[odd_one], TURNS,
			               "branches while all others count instructions");
		else
			expect_retired(counter, counts.of[counter->number], 2 * TURNS,
			               "instructions while another counts branches");
	}
	event_close(leader);
}

CHECK(pmc_neighbours, .name = "pmc.neighbours", .needs = has_counters,
      .about = "With every counter running, each counts its own event, to within 8")
{
	for_each_bit(number, this_counter_unit()->usable & GENERAL_COUNTERS)
		check_among_others(number);
}

static unsigned sibling_thread(void)
{
	for_each_cpu(cpu, test_usable_cpus())
		if (cpu != this_cpu_number() && !counter_unit_of(cpu)->absent &&
		    cpu_by_number(cpu)->topology.core == this_cpu()->topology.core)
			return cpu;
	return MAX_CPUS;
}

static const char *has_sibling(void)
{
	const char *alone = "this core has no second thread online; turn SMT on";

	return has_counters() ?: sibling_thread() < MAX_CPUS ? NULL : alone;
}

struct neighbour {
	struct event *event;
	uint64_t loads;
	bool done;
};

static void count_loads(void *argument)
{
	struct neighbour *neighbour = argument;

	neighbour->loads = count_call(neighbour->event, loop_load, 10 * TURNS);
	ONCE(neighbour->done) = true;
}

/* A test that stays in ring 0 gives it nothing to count. */
static const struct event_attr user_branches = {
        .type = EVENT_TYPE_HARDWARE, .config = HARDWARE_BRANCHES, .exclude_kernel = true};

CHECK(pmc_smt_leak, .name = "pmc.smt-leak", .needs = has_sibling,
      .about = "One thread's loads do not show on the same counter of the core's other thread")
{
	const struct counter_model *model = this_counter_unit()->caps.model;
	const unsigned sibling = sibling_thread();
	struct neighbour *neighbour = test_memory(sizeof(*neighbour));
	struct event *idle = open_or_skip(&user_branches, NULL);
	const unsigned number = counter_of(idle)->number;
	struct event_attr loads = l1_loads;
	struct error error;
	struct fault fault;

	loads.counters = BIT(number);
	neighbour->event = event_open(&loads, sibling, NULL, &error);
	if (!neighbour->event)
		test_skip("the other thread cannot count loads: %s", error.text);
	event_start(idle);
	cpu_call_start(sibling, count_loads, neighbour);
	WAIT_UNTIL(ONCE(neighbour->done), INTERRUPT_TIMEOUT);
	REQUIRE(cpu_call_finish(sibling, &fault), "CPU %u did not finish its loop", sibling);
	event_stop(idle);
	if (!neighbour->loads)
		test_skip("the other thread counts no loads on counter %u", number);

	const uint64_t leaked = event_read(idle);

	const bool excused = leaked && (model->errata & COUNTER_SMT_LEAK);

	if (excused)
		test_erratum(model->smt_leak_name,
		             "%" PRIu64 " of %" PRIu64 " loads leak to the other thread", leaked,
		             neighbour->loads);
	expect_that(leaked, at_most(excused ? leaked : SLACK),
	            "%s, idle while CPU %u counts loads on its own,", value_name(number).text,
	            sibling);
}
