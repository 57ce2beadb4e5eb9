/* Counts of code whose every instruction is known. */
#include <inttypes.h>

#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/user.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/counting.h"
#include "kernel/experiment.h"
#include "kernel/known_code.h"
#include "kernel/test.h"

#define TURNS UINT64_C(4000)
#define SLACK 8 /* retired events are exact, but for a few where the counter starts and stops */

static void expect_on_each_counter(enum hardware_event id, const char *events, uint64_t expected)
{
	for_each_bit(number, this_counter_unit()->usable) {
		struct event *event = open_on_counter(id, number);

		if (!event)
			continue;

		const uint64_t count = count_turns(event, workload_spin, TURNS);

		EXPECT(distance_u64(count, expected) <= SLACK,
		       "%s counts %" PRIu64 " %s in a loop of %" PRIu64, counter_name(number).text,
		       count, events, expected);
		event_close(event);
	}
}

CHECK(pmc_instructions, .name = "pmc.instructions", .needs = has_counters,
      .about = "Each counter gives the instructions of a known loop, to within 8")
{
	expect_on_each_counter(HARDWARE_INSTRUCTIONS, "instructions", 2 * TURNS);
}

CHECK(pmc_branches, .name = "pmc.branches", .needs = has_counters,
      .about = "Each counter gives the branches of a known loop, to within 8")
{
	expect_on_each_counter(HARDWARE_BRANCHES, "branches", TURNS);
}

CHECK(pmc_cycles, .name = "pmc.cycles", .needs = has_counters,
      .about = "Cycles fit the length of a loop, and are within a factor of 16 of the TSC")
{
	struct event *event = open_hardware(HARDWARE_CYCLES, 0, NULL);
	const uint64_t cycles = count_turns(event, workload_spin, TURNS);
	uint64_t ticks = UINT64_MAX;

	for (unsigned run = 0; run < COUNTING_RUNS; run++) {
		const uint64_t began = tsc_now();

		workload_spin(TURNS);
		ticks = min_u64(ticks, tsc_now() - began);
	}
	/* No core takes more than three branches in a cycle. */
	EXPECT_RANGE(cycles, TURNS / 4, 16 * TURNS);
	EXPECT_RANGE(cycles, ticks / 16, 16 * ticks);
}

static const struct event_attr l1_loads = {
        .type = EVENT_TYPE_HW_CACHE, .config = CACHE_CONFIG(CACHE_L1D, CACHE_READ, CACHE_ACCESS)};

static void load_one_word(uint64_t turns)
{
	workload_load(turns, &l1_loads);
}

CHECK(pmc_loads, .name = "pmc.loads", .needs = has_counters,
      .about = "This core's encoding of L1-dcache-loads counts a known loop's loads, to 10%")
{
	const uint64_t loads = count_turns(open_or_skip(&l1_loads, NULL), load_one_word, TURNS);

	EXPECT_NEAR(loads, TURNS, TURNS / 10); /* AMD counts loads that never retire, too */
}

static void spin_in_ring_3(uint64_t turns)
{
	user_call(workload_spin, turns);
}

static void check_ring(uint64_t counters, bool user)
{
	const struct event_attr attr = {.type = EVENT_TYPE_HARDWARE,
	                                .config = HARDWARE_INSTRUCTIONS,
	                                .exclude_kernel = user,
	                                .exclude_user = !user,
	                                .counters = counters};
	struct error ignored;
	struct event *event = event_open(&attr, this_cpu_number(), NULL, &ignored);

	if (!event)
		return;
	const uint64_t in_ring_0 = count_turns(event, workload_spin, TURNS);
	const uint64_t in_ring_3 = count_turns(event, spin_in_ring_3, TURNS);

	EXPECT_NEAR(in_ring_0, user ? 0 : 2 * TURNS, SLACK);
	EXPECT_NEAR(in_ring_3, user ? 2 * TURNS : 0, SLACK);
	event_close(event);
}

CHECK(pmc_rings, .name = "pmc.rings", .needs = has_counters,
      .about = "A counter for ring 0 or ring 3 counts all of that ring and none of the other")
{
	check_ring(GENERAL_COUNTERS, false);
	check_ring(GENERAL_COUNTERS, true);
	check_ring(FIXED_COUNTERS, false);
	check_ring(FIXED_COUNTERS, true);
}

#define IRET_TURNS UINT64_C(500)
#define IRET_TURN_INSTRUCTIONS 9

static void iret_loop(uint64_t turns)
{
	asm volatile("mov %%ss, %%ecx; mov %%cs, %%edx; lea 2f(%%rip), %%rsi\n"
	             "1: mov %%rsp, %%rax\n"
	             "push %%rcx; push %%rax; pushfq; push %%rdx; push %%rsi; iretq\n"
	             "2: sub $1, %0; jnz 1b"
	             : "+r"(turns)
	             :
	             : "rax", "rcx", "rdx", "rsi", "cc", "memory");
}

static void check_irets(enum hardware_event id, const char *events, uint64_t least, uint64_t most,
                        enum counter_erratum erratum)
{
	const uint64_t count = count_turns(open_hardware(id, 0, NULL), iret_loop, IRET_TURNS);

	if (count > most + SLACK && (this_counter_unit()->caps.model->errata & erratum))
		test_erratum("SRF7", "%" PRIu64 " IRETs add %" PRIu64 " %s", IRET_TURNS,
		             count - most, events);
	else
		EXPECT(count + SLACK >= least && count <= most + SLACK,
		       "a loop of %" PRIu64 " %s with %" PRIu64 " IRETs counts as %" PRIu64, most,
		       events, IRET_TURNS, count);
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

/* How far the members' counts of one loop lie apart. */
static uint64_t spread_of_run(struct event *leader)
{
	uint64_t least = UINT64_MAX;
	uint64_t most = 0;

	count_call(leader, workload_spin, TURNS);
	for_each_in_group(event, leader) {
		least = min_u64(least, event->period.total);
		most = max_u64(most, event->period.total);
	}
	event_reset(leader);
	REQUIRE(least >= TURNS, "a member counts only %" PRIu64 " branches%s", least,
	        boot_cpu_model.under_hypervisor ? "; the host's NMI watchdog may hold a counter"
	                                        : "");
	return most - least;
}

CHECK(pmc_group, .name = "pmc.group", .needs = has_counters,
      .about = "A group fills every general counter, starts as one, and takes no more members")
{
	const struct counter_unit *unit = this_counter_unit();
	const uint64_t general = __builtin_popcountll(unit->usable & GENERAL_COUNTERS);
	struct event *leader = open_hardware(HARDWARE_BRANCHES, 0, NULL);
	struct error error;
	uint64_t members = 1;
	uint64_t spread = UINT64_MAX;

	while (members <= general && event_open(&leader->attr, leader->cpu, leader, &error))
		members++;
	EXPECT_EQ(members, general);
	for (unsigned run = 0; run < COUNTING_RUNS; run++)
		spread = min_u64(spread, spread_of_run(leader));
	/* With no global control, each member's select is written in turn. */
	EXPECT_RANGE(spread, 0, unit->caps.control_msr ? SLACK : SLACK * general);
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

	neighbour->loads = count_call(neighbour->event, load_one_word, 10 * TURNS);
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

	if (leaked && (model->errata & COUNTER_SMT_LEAK))
		test_erratum(model->smt_leak_name,
		             "%" PRIu64 " of %" PRIu64 " loads leak to the other thread", leaked,
		             neighbour->loads);
	else
		EXPECT_RANGE(leaked, 0, SLACK);
}
