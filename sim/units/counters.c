/*
 * Counting, overflow and the interrupt. A counter of cycles or instructions is brought up to date
 * only when something looks at it, and a timer waits for its overflow. Others count as things
 * happen.
 */
#include "sim/units/counters.h"

#include "sim/machine/leaves.h"
#include "sim/units/intel_models.h"

#define CLOCK_EVENTS BITS(EVENT_IN_CYCLES, EVENT_CYCLES)
#define BRANCH_EVENTS BITS(EVENT_FAR_BRANCHES, EVENT_BRANCHES)
#define FETCH_EVENTS BITS(EVENT_ITLB_WALKS, EVENT_FETCHES)
#define ECHO_CYCLES 400

static struct unit counters_unit;

unsigned intel_perfmon_version(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_INTEL
	               ? field_get(cpu_leaf(cpu, 0xa, 0).eax, PERFMON_EAX_VERSION)
	               : 0;
}

bool has_amd_perfmon_v2(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_AMD &&
	       cpu_leaf(cpu, 0x80000022, 0).eax & EXT22_EAX_PERFMON_V2;
}

bool has_counters(const struct cpu *cpu)
{
	return cpu->id.vendor == VENDOR_AMD || intel_perfmon_version(cpu);
}

static bool has_global_registers(const struct cpu *cpu)
{
	return intel_perfmon_version(cpu) >= 2 || has_amd_perfmon_v2(cpu);
}

static bool lacks_srf7(const struct cpu *cpu)
{
	return has_counters(cpu) && !intel_model(cpu)->far_overcount;
}

FAULT(dead, .name = "pmc-dead", .about = "Counters hold what is written, but never count",
      .profile = "skylake", .applies = has_counters);
FAULT(overcount, .name = "pmc-overcount", .about = "Instructions are counted an eighth too high",
      .profile = "skylake", .applies = has_counters);
FAULT(slight_overcount, .name = "pmc-slight-overcount",
      .about = "Instructions are counted a hundredth too high", .profile = "skylake",
      .applies = has_counters);
FAULT(iret_overcount, .name = "pmc-iret-overcount",
      .about = "Each IRET adds an instruction and a branch, on a model without erratum SRF7",
      .profile = "skylake", .applies = lacks_srf7);
FAULT(slow_cycles, .name = "pmc-slow-cycles", .about = "Only one cycle in 64 is counted",
      .profile = "skylake", .applies = has_counters);
FAULT(lossy, .name = "pmc-lossy", .about = "General counter 1 misses one branch or load in 32",
      .profile = "skylake", .applies = has_counters);
FAULT(no_rdpmc, .name = "pmc-no-rdpmc", .about = "RDPMC of general counter 0 faults",
      .profile = "zen4", .applies = has_counters);
FAULT(no_ring_filter, .name = "pmc-ring-filter",
      .about = "Either ring bit makes a counter count in all rings", .profile = "skylake",
      .applies = has_counters);
FAULT(no_global_control, .name = "pmc-global-ctrl",
      .about = "The global enable register is ignored", .profile = "skylake",
      .applies = has_global_registers);
FAULT(wrong_rdpmc, .name = "pmc-rdpmc", .about = "RDPMC of general counter 0 or 1 reads the other",
      .profile = "skylake", .applies = has_counters);
FAULT(reserved_status, .name = "pmc-reserved-status",
      .about = "An overflow also sets a reserved bit of the global status", .profile = "zen4",
      .applies = has_amd_perfmon_v2);
FAULT(watchdog, .name = "pmc-watchdog",
      .about = "The last general counter stops while all are enabled (KVM with an NMI watchdog)",
      .profile = "zen2", .applies = has_counters);
FAULT(no_status, .name = "pmi-no-status", .about = "An overflow does not set its global status bit",
      .profile = "skylake", .applies = has_global_registers);
FAULT(lost, .name = "pmi-lost", .about = "One overflow in eight raises no interrupt",
      .profile = "skylake", .applies = has_counters);
FAULT(silent, .name = "pmi-none", .about = "Counters count, but no overflow raises an interrupt",
      .profile = "skylake", .applies = has_counters);
FAULT(silent_in_user, .name = "pmi-none-in-user",
      .about = "An overflow in ring 3 raises no interrupt", .profile = "zen4",
      .applies = has_counters);
FAULT(not_masked, .name = "pmi-not-masked", .about = "A PMI does not mask LVTPC (KVM before 6.6)",
      .profile = "skylake", .applies = has_intel_perfmon);
FAULT(echo, .name = "pmi-double", .about = "One overflow raises two interrupts (KVM before 6.6)",
      .profile = "skylake", .applies = has_intel_perfmon);
FAULT(no_carry, .name = "pmc-no-carry", .about = "A count does not carry from bit 31 into bit 32",
      .profile = "skylake", .applies = has_counters);
FAULT(jumps_at_wrap, .name = "pmc-jumps-at-wrap", .about = "An overflow adds 50 to its counter",
      .profile = "zen4", .applies = has_counters);
FAULT(core_reference, .name = "pmc-reference-is-core",
      .about = "Reference cycles pass at the core's rate", .profile = "skylake",
      .applies = has_counters);
FAULT(always_interrupts, .name = "pmi-always",
      .about = "An overflow interrupts although its interrupt bit is clear", .profile = "skylake",
      .applies = has_counters);
FAULT(clears_all, .name = "pmi-clears-all",
      .about = "Clearing one bit of the global status clears them all", .profile = "zen4",
      .applies = has_global_registers);
FAULT(shared_clear, .name = "pmi-shared-status",
      .about = "Clearing the global status clears every CPU's", .profile = "zen4",
      .applies = has_global_registers);
FAULT(masked_amd, .name = "pmi-masked-amd", .about = "A PMI masks LVTPC on AMD (KVM 6.6 to 6.8)",
      .profile = "zen4", .applies = is_amd);

struct counters *counters_of(const struct cpu *cpu)
{
	return unit_state(cpu, &counters_unit);
}

void counters_add(struct counters *counters, uint64_t mask, unsigned width)
{
	counters->present |= mask;
	for_each_bit(i, mask)
		counters->all[i].width_mask = low_bits(CLAMP(width, 32, 63));
}

void raise_pmi(struct cpu *cpu)
{
	if (planted(&silent) || (planted(&silent_in_user) && cpu->cpl) ||
	    (planted(&lost) && !random_below(cpu, 8)))
		return;
	apic_raise(cpu, APIC_LVT_PC, IRQ_PMC, 0);
	if (planted(&echo))
		apic_raise(cpu, APIC_LVT_PC, IRQ_PMC, ECHO_CYCLES);
	if ((counters_of(cpu)->masks_lvt && !planted(&not_masked)) || planted(&masked_amd))
		apic_mask(cpu, APIC_LVT_PC);
}

static bool is_held(struct cpu *cpu, unsigned counter)
{
	bool held = false;

	for_each_bit(i, cpu->units)
		if (units[i]->pmi)
			held |= units[i]->pmi(cpu, cpu->states[i], counter);
	return held;
}

void counters_interrupt(struct cpu *cpu, struct counters *counters, uint64_t mask)
{
	bool raises = false;

	for_each_bit(i, mask)
		raises |= !is_held(cpu, i);
	if (mask && counters->raising)
		counters->raising(cpu, counters);
	if (raises)
		raise_pmi(cpu);
}

/* The counters are in sync. Those that overflow together share one interrupt. */
static void overflow(struct cpu *cpu, struct counters *counters, uint64_t overflowed)
{
	uint64_t interrupting = 0;

	if (!planted(&no_status))
		counters->status |= overflowed | (planted(&reserved_status) ? BIT(FIRST_FIXED) : 0);
	counters->armed |= overflowed & counters->precise;
	for_each_bit(i, overflowed) {
		if (planted(&jumps_at_wrap))
			counters->all[i].value += 50;
		if (counters->all[i].select & SELECT_INTERRUPT || planted(&always_interrupts))
			interrupting |= BIT(i);
	}
	counters_interrupt(cpu, counters, interrupting);
	counters_update(cpu, counters);
}

static bool counts_in_ring(const struct cpu *cpu, const struct counter *counter)
{
	if (planted(&no_ring_filter) || counter->any_ring)
		return counter->select & (SELECT_USER | SELECT_KERNEL);
	return counter->select & (cpu->cpl ? SELECT_USER : SELECT_KERNEL);
}

/* Returns true if it overflows. */
static bool advance(struct counter *counter, uint64_t count)
{
	uint64_t sum = (counter->value & counter->width_mask) + count;

	if (planted(&no_carry) && sum >> 32 == 1 && !(counter->value >> 32))
		sum = (uint32_t)sum;
	counter->value = (counter->value & ~counter->width_mask) | (sum & counter->width_mask);
	return sum > counter->width_mask;
}

static uint64_t read_clock(const struct cpu *cpu, uint64_t events)
{
	const struct topdown *topdown = &counters_of(cpu)->topdown;

	if (events & TOPDOWN_EVENTS)
		return topdown_total(cpu, topdown, events);
	if (events & BIT(EVENT_CYCLES))
		return cpu_cycles(cpu) / (planted(&slow_cycles) ? 64 : 1);
	if (events & BIT(EVENT_REFERENCE_CYCLES))
		return planted(&core_reference) ? cpu_cycles(cpu) : cpu_reference_cycles(cpu);
	if (events & BIT(EVENT_SLOTS))
		return cpu_cycles(cpu) * topdown->width;
	if (planted(&slight_overcount))
		return cpu_instructions(cpu) + cpu_instructions(cpu) / 100;
	return cpu_instructions(cpu) + (planted(&overcount) ? cpu_instructions(cpu) / 8 : 0);
}

static bool metrics_run(const struct counters *counters)
{
	return counters->global_control & STATUS_METRICS && counters->running & BIT(FIXED_SLOTS);
}

/* Returns those that overflowed. */
static uint64_t catch_up(const struct cpu *cpu, struct counters *counters)
{
	uint64_t overflowed = 0;

	if (metrics_run(counters))
		topdown_sync_metrics(cpu, &counters->topdown,
		                     counts_in_ring(cpu, &counters->all[FIXED_SLOTS]));
	for_each_bit(i, counters->clocked) {
		struct counter *counter = &counters->all[i];
		const uint64_t now = read_clock(cpu, counter->events);

		if (now <= counter->seen) /* an abandoned instruction turns the clock back */
			continue;
		if (counts_in_ring(cpu, counter) && advance(counter, now - counter->seen))
			overflowed |= BIT(i);
		counter->seen = now;
	}
	return overflowed;
}

void counters_sync(struct cpu *cpu, struct counters *counters)
{
	const uint64_t overflowed = catch_up(cpu, counters);

	if (overflowed)
		overflow(cpu, counters, overflowed);
}

/* No clock but that of cycles keeps in step with the timer, so for the others it is set early. */
uint64_t cycles_to_overflow(const struct counters *counters, unsigned index)
{
	const struct counter *counter = &counters->all[index];
	const uint64_t left = counter->width_mask - (counter->value & counter->width_mask) + 1;

	return counter->events & BIT(EVENT_CYCLES) ? left : MAX(left / counters->topdown.width, 1);
}

static void set_timer(struct cpu *cpu, struct counters *counters)
{
	uint64_t soonest = UINT64_MAX;

	for_each_bit(i, counters->clocked)
		if (counts_in_ring(cpu, &counters->all[i]))
			soonest = MIN(soonest, cycles_to_overflow(counters, i));
	timer_set(cpu, &counters->timer, soonest);
}

/* With the fault, the host has kept one of the counters that its guest believes it has. */
static uint64_t backed(const struct counters *counters)
{
	const uint32_t general = counters->present;

	if (!planted(&watchdog))
		return counters->present;
	for_each_bit(i, general)
		if (!(counters->all[i].select & SELECT_ENABLE))
			return counters->present;
	return counters->present & ~BIT(g_bit_nth_msf(general, -1));
}

void counters_update(struct cpu *cpu, struct counters *counters)
{
	const uint64_t allowed =
	        planted(&no_global_control) ? UINT64_MAX : counters->global_control;
	uint64_t events = 0;

	counters->running = counters->clocked = 0;
	for_each_bit(i, counters->frozen || planted(&dead) ? 0 : backed(counters) & allowed) {
		struct counter *counter = &counters->all[i];

		if (!(counter->select & SELECT_ENABLE))
			continue;
		counters->running |= BIT(i);
		events |= counter->events;
		if (counter->events & CLOCK_EVENTS) {
			counters->clocked |= BIT(i);
			counter->seen = read_clock(cpu, counter->events);
		}
	}
	if (metrics_run(counters)) {
		topdown_sync_metrics(cpu, &counters->topdown, false);
		events |= TOPDOWN_EVENTS;
	}
	watch(cpu, &counters_unit, WATCH_EVENTS,
	      events & (~CLOCK_EVENTS | counters->far_overcount));
	watch(cpu, &counters_unit, WATCH_BRANCHES, events & BRANCH_EVENTS);
	watch(cpu, &counters_unit, WATCH_RETIRED, events & (FETCH_EVENTS | TOPDOWN_EVENTS));
	if (counters->running)
		warm_caches();
	set_timer(cpu, counters);
	if (counters->updated)
		counters->updated(cpu);
}

uint64_t counters_status(const struct cpu *cpu, const struct counters *counters)
{
	return counters->status | (cpu->branches_frozen ? STATUS_BRANCHES_FROZEN : 0);
}

void counters_clear_status(struct cpu *cpu, struct counters *counters, uint64_t bits)
{
	if (planted(&shared_clear))
		for_each_cpu(other)
			counters_of(other)->status &= ~bits;
	counters->status &= planted(&clears_all) && bits ? 0 : ~bits;
	cpu->branches_frozen &= !(bits & STATUS_BRANCHES_FROZEN);
}

void counters_set_status(struct cpu *cpu, struct counters *counters, uint64_t bits)
{
	counters->status |= bits & ~STATUS_BRANCHES_FROZEN;
	cpu->branches_frozen |= !!(bits & STATUS_BRANCHES_FROZEN);
}

enum msr_result counters_read_pmc(struct cpu *cpu, struct counters *counters, unsigned index,
                                  uint64_t *value)
{
	if (!(counters->present & BIT(index)) || (planted(&no_rdpmc) && index == 0))
		return MSR_FAULT;
	counters_sync(cpu, counters);
	*value = counters->all[planted(&wrong_rdpmc) && index < 2 ? index ^ 1 : index].value;
	return MSR_DONE;
}

static void step(struct cpu *cpu, struct counters *counters, uint64_t mask)
{
	uint64_t overflowed = 0;

	if (mask & counters->clocked)
		counters_sync(cpu, counters);
	for_each_bit(i, mask & counters->running)
		if (advance(&counters->all[i], 1))
			overflowed |= BIT(i);
	if (overflowed)
		overflow(cpu, counters, overflowed | catch_up(cpu, counters));
	else if (mask & counters->clocked)
		set_timer(cpu, counters);
}

static uint64_t counting(const struct cpu *cpu, const struct counters *counters, uint64_t events)
{
	uint64_t mask = 0;

	for_each_bit(i, counters->running)
		if (counters->all[i].events & events && counts_in_ring(cpu, &counters->all[i]))
			mask |= BIT(i);
	return mask;
}

static void leak(struct cpu *cpu, uint64_t mask)
{
	for_each_cpu(other)
		if (other != cpu && other->id.core == cpu->id.core)
			step(other, counters_of(other), mask);
}

static void count(struct cpu *cpu, void *state, enum event event)
{
	struct counters *counters = state;
	const uint64_t mask = counting(cpu, counters, BIT(event));

	step(cpu, counters, planted(&lossy) && !random_below(cpu, 32) ? mask & ~BIT(1) : mask);
	if (mask & counters->leaky && !random_below(cpu, 4))
		leak(cpu, mask & counters->leaky);
	if (event == EVENT_FAR_BRANCHES)
		step(cpu, counters, counting(cpu, counters, counters->far_overcount));
}

/* The front end fetches a line at a time. Returns the cycles that a miss takes, or 0. */
static unsigned count_fetch(struct cpu *cpu, struct counters *counters, uint64_t address)
{
	struct access access;

	if (address / 64 == counters->fetched_line || !memory_fetch(cpu, address, &access))
		return 0;
	counters->fetched_line = address / 64;
	count(cpu, counters, EVENT_FETCHES);
	if (access.source != SOURCE_L1)
		count(cpu, counters, EVENT_L1I_MISSES);
	if (access.tlb != TLB_L1_HIT)
		count(cpu, counters,
		      access.tlb == TLB_WALK ? EVENT_ITLB_WALKS : EVENT_ITLB_L2_HITS);
	return access.source == SOURCE_L1 ? 0 : access.latency;
}

static void retired(struct cpu *cpu, void *state, const struct instruction *instruction)
{
	struct counters *counters = state;

	topdown_retire(&counters->topdown, instruction,
	               count_fetch(cpu, counters, instruction->address));
}

static void tick(struct cpu *cpu, void *state)
{
	counters_sync(cpu, state);
	set_timer(cpu, state);
}

static void leaving_ring(struct cpu *cpu, void *state)
{
	struct counters *counters = state;

	if (counters->clocked) {
		counters_sync(cpu, counters);
		timer_set(cpu, &counters->timer, 0); /* to look again in the new ring */
	}
}

static void reset(struct cpu *cpu, void *state)
{
	struct counters *counters = state;

	counters->topdown.width = topdown_width(cpu);
	counters->timer.fire = tick;
	counters->timer.state = counters;
	counters->far_overcount = planted(&iret_overcount)
	                                  ? BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES)
	                                  : intel_model(cpu)->far_overcount;
}

UNIT(counters_unit, .name = "core counters", .present = has_counters,
     .state_size = sizeof(struct counters), .reset = reset, .retired = retired, .event = count,
     .leaving_ring = leaving_ring);
