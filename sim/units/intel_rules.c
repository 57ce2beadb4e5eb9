/* Which counters an Intel CPU has, what may run on each, and for how short a period. */
#include "sim/machine/leaves.h"
#include "sim/units/intel_counters.h"
#include "sim/units/pebs_models.h"

#define SELECT_ANY_THREAD BIT(21)
#define SELECT_TSX BITS(33, 32)
#define SELECT_LOG_IN_LBR BIT(35)
#define SELECT_EQUAL BIT(36)
#define SELECT_UMASK2 BITS(47, 40)

/* A fixed counter's control field */
#define FIXED_KERNEL BIT(0)
#define FIXED_USER BIT(1)
#define FIXED_ANY_THREAD BIT(2)
#define FIXED_INTERRUPT BIT(3)
#define FIXED_FIELD_BITS 4

#define CAPABILITY_SMM_FREEZE BIT(12)
#define CAPABILITY_METRICS BIT(15)

#define PRECISE_INSTRUCTIONS 0x01c0
#define LOW_COUNTERS 4
#define TSX_COUNTER 3

static bool lacks_smt_leak(const struct cpu *cpu)
{
	const bool has_sibling = field_get(cpu_leaf(cpu, 0xb, 0).ebx, LEVEL_EBX_THREADS) > 1;

	return has_intel_perfmon(cpu) && has_sibling && !intel_model(cpu)->smt_leak;
}

static bool has_fixed_counters(const struct cpu *cpu)
{
	return intel_perfmon_version(cpu) >= 2;
}

static bool is_hybrid(const struct cpu *cpu)
{
	return cpu->id.hybrid;
}

FAULT(no_fixed, .name = "pmc-no-fixed",
      .about = "CPUID claims fixed counters, but their MSRs and their control fault",
      .profile = "skylake", .applies = has_fixed_counters);
FAULT(only_common, .name = "hybrid-common-counters",
      .about = "The big cores have only the counters that leaf 0xA gives for every core",
      .profile = "alderlake", .applies = is_hybrid);
FAULT(phantom, .name = "pmc-phantom",
      .about = "CPUID claims a last general counter whose MSRs fault", .profile = "skylake",
      .applies = has_intel_perfmon);
FAULT(smt_leak, .name = "pmc-smt-leak",
      .about = "Memory events leak into the SMT sibling, on a model without that erratum",
      .profile = "skylake", .applies = lacks_smt_leak);
FAULT(understates, .name = "pmc-understates",
      .about = "IA32_PERF_CAPABILITIES leaves out the full-width writes", .profile = "skylake",
      .applies = has_intel_perfmon);

static bool is_big_core(const struct cpu *cpu)
{
	return cpu->id.core_kind >> 24 != CORE_TYPE_ATOM;
}

static bool has_leaf_23(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 7, 1).eax & LEAF7_1_EAX_LEAF_23;
}

static void add_counters(const struct cpu *cpu, struct intel *intel)
{
	const struct leaf leaf = cpu_leaf(cpu, 0xa, 0);
	uint64_t general = low_bits(MIN(field_get(leaf.eax, PERFMON_EAX_COUNTERS), MAX_GENERAL));
	uint64_t fixed = low_bits(field_get(leaf.edx, PERFMON_EDX_FIXED));
	const bool has_own = !planted(&only_common);

	if (has_own && has_leaf_23(cpu) && cpu_leaf(cpu, 0x23, 0).eax & BIT(1)) {
		general = cpu_leaf(cpu, 0x23, 1).eax & low_bits(MAX_GENERAL);
		fixed = cpu_leaf(cpu, 0x23, 1).ebx;
	} else if (has_own && cpu->id.hybrid && is_big_core(cpu) && intel->version >= 5) {
		/* Leaf 0xA shows only what the small cores have too. */
		general = low_bits(8);
		fixed = low_bits(4);
	} else if (intel->version >= 5) {
		fixed |= leaf.ecx;
	} else {
		/* Some version 2 parts list fewer than they have. */
		fixed = intel->version >= 2 ? fixed | low_bits(3) : 0;
	}
	if (planted(&phantom))
		general >>= 1;
	if (planted(&no_fixed))
		fixed = 0;
	counters_add(intel->counters, general, field_get(leaf.eax, PERFMON_EAX_WIDTH));
	counters_add(intel->counters, fixed << FIRST_FIXED & low_bits(COUNTER_SLOTS),
	             leaf.edx & PERFMON_EDX_WIDTH ? field_get(leaf.edx, PERFMON_EDX_WIDTH) : 40);
}

static uint64_t status_bits(unsigned version)
{
	return BITS(63, 62) | (version >= 3 ? BIT(61) : 0) |
	       (version >= 4 ? BITS(60, 58) | BIT(55) : 0);
}

static void add_pebs_bits(const struct cpu *cpu, struct intel *intel)
{
	intel->capabilities |= pebs_capabilities(cpu);
	if (pebs_model(cpu).format == PEBS_FORMAT_ARCHITECTURAL)
		intel->status_bits |= STATUS_PEBS_THRESHOLD;
	/* Architectural PEBS has no use for these bits, but Linux sets them there too. */
	if (!pebs_model(cpu).baseline)
		return;
	intel->select_bits |= SELECT_ADAPTIVE;
	for_each_bit(j, intel->counters->present >> FIRST_FIXED)
		intel->fixed_bits |= FIXED_ADAPTIVE(j);
}

void intel_enumerate(const struct cpu *cpu, struct intel *intel)
{
	const uint32_t extensions = has_leaf_23(cpu) ? cpu_leaf(cpu, 0x23, 0).ebx : 0;
	const bool any_thread =
	        intel->version >= 3 && !(cpu_leaf(cpu, 0xa, 0).edx & PERFMON_EDX_NO_ANY_THREAD);
	bool metrics;

	add_counters(cpu, intel);
	metrics = intel->counters->present & BIT(FIXED_SLOTS);
	intel->select_bits = (BITS(31, 0) & ~(any_thread ? 0 : SELECT_ANY_THREAD)) |
	                     (cpu_leaf(cpu, 7, 0).ebx & LEAF7_EBX_TSX ? SELECT_TSX : 0) |
	                     (cpu_leaf(cpu, 0x1c, 0).ecx & BITS(19, 16) ? SELECT_LOG_IN_LBR : 0) |
	                     (extensions & BIT(0) ? SELECT_UMASK2 : 0) |
	                     (extensions & BIT(1) ? SELECT_EQUAL : 0);
	for_each_bit(j, intel->counters->present >> FIRST_FIXED)
		intel->fixed_bits |= (FIXED_KERNEL | FIXED_USER | FIXED_INTERRUPT |
		                      (any_thread ? FIXED_ANY_THREAD : 0))
		                     << FIXED_FIELD_BITS * j;
	intel->control_bits = intel->counters->present | (metrics ? STATUS_METRICS : 0);
	intel->status_bits = intel->control_bits | status_bits(intel->version);
	intel->capabilities =
	        intel_lbr_format(cpu) |
	        (intel->model->narrow_writes ? 0 : CAPABILITY_SMM_FREEZE | CAPABILITY_FULL_WIDTH) |
	        (metrics && !intel_hides_metrics(cpu) ? CAPABILITY_METRICS : 0);
	/* The twin of a real machine lacks what that machine lacked. */
	intel->capabilities &= cpuid_msr(cpu->cpuid, MSR_CAPABILITIES, UINT64_MAX) | BITS(5, 0);
	if (planted(&understates))
		intel->capabilities &= ~CAPABILITY_FULL_WIDTH;
	add_pebs_bits(cpu, intel);
}

static bool is_memory_event(unsigned code, unsigned last)
{
	return code >= 0xd0 && code <= last;
}

static bool is_precise_instructions(uint64_t select)
{
	return (select & (SELECT_UMASK | SELECT_EVENT)) == PRECISE_INSTRUCTIONS;
}

static bool fits(const struct cpu *cpu, const struct intel *intel, unsigned index, uint64_t select)
{
	const unsigned code = select & SELECT_EVENT;

	if (intel->model->placement == PLACE_HASWELL && is_precise_instructions(select))
		return index == 1;
	if (index < LOW_COUNTERS || !is_big_core(cpu))
		return true;
	if (intel->model->placement == PLACE_HASWELL)
		return !is_memory_event(code, 0xd2);
	if (intel->model->placement == PLACE_GOLDEN_COVE)
		return code == 0x2e || code == 0x3c ||
		       (code >= 0x90 && !is_memory_event(code, 0xdf));
	return true;
}

static bool tsx_may_corrupt(const struct cpu *cpu, const struct intel *intel)
{
	const uint32_t flags = cpu_leaf(cpu, 7, 0).edx;

	return flags & LEAF7_EDX_FORCE_ABORT && !(flags & LEAF7_EDX_RTM_ALWAYS_ABORTS) &&
	       !(intel->stored[FORCE_ABORT] & BIT(0));
}

static void program_general(const struct cpu *cpu, struct intel *intel, unsigned index)
{
	struct counter *counter = &intel->counters->all[index];
	const bool leaks = (intel->model->smt_leak || planted(&smt_leak)) &&
	                   is_memory_event(counter->select & SELECT_EVENT, 0xd3);

	counter->events =
	        counter->select & SELECT_ENABLE && fits(cpu, intel, index, counter->select)
	                ? intel_events(counter->select, &intel->stored[OFFCORE_0])
	                : 0;
	intel->counters->leaky = field_replace(intel->counters->leaky, BIT(index), leaks);
}

static void program_fixed(struct intel *intel, unsigned index)
{
	static const uint64_t events[COUNTER_SLOTS - FIRST_FIXED] = {
	        BIT(EVENT_INSTRUCTIONS), BIT(EVENT_CYCLES),     BIT(EVENT_REFERENCE_CYCLES),
	        BIT(EVENT_SLOTS),        SLOTS_BAD_SPECULATION, SLOTS_FRONT_END,
	        SLOTS_RETIRING};
	struct counter *counter = &intel->counters->all[FIRST_FIXED + index];
	const uint64_t field = intel->fixed_control >> FIXED_FIELD_BITS * index;

	counter->events = events[index];
	counter->select = (field & FIXED_KERNEL ? SELECT_KERNEL | SELECT_ENABLE : 0) |
	                  (field & FIXED_USER ? SELECT_USER | SELECT_ENABLE : 0) |
	                  (field & FIXED_INTERRUPT ? SELECT_INTERRUPT : 0);
}

static void check_period(const struct cpu *cpu, const struct intel *intel, unsigned index)
{
	const struct counter *counter = &intel->counters->all[index];
	const uint64_t period = counter->width_mask - (counter->value & counter->width_mask) + 1;
	const bool precise = is_precise_instructions(counter->select);
	const unsigned minimum = MAX(
	        precise ? intel->model->minimum_precise_period : intel->model->minimum_period, 2);

	if (!(counter->select & SELECT_INTERRUPT))
		return;
	if (period < minimum || (precise && intel->model->precise_period_in_64s && period % 64))
		violation(cpu, "pmc-period",
		          "counter %u is armed with %u events left, which an erratum forbids",
		          index, (unsigned)period);
}

static void check_start(const struct cpu *cpu, const struct intel *intel, unsigned index)
{
	const uint64_t select = intel->counters->all[index].select;

	if (index < FIRST_FIXED && !fits(cpu, intel, index, select))
		violation(cpu, "pmc-placement", "event %#x cannot run on counter %u",
		          (unsigned)(select & (SELECT_UMASK | SELECT_EVENT)), index);
	if (index == TSX_COUNTER && !(intel->firmware & BIT(index)) && tsx_may_corrupt(cpu, intel))
		violation(cpu, "pmc-tsx-counter", "counter 3 runs while TSX_FORCE_ABORT is clear");
}

void intel_program(struct cpu *cpu, struct intel *intel)
{
	struct counters *counters = intel->counters;
	const uint64_t was_running = counters->running;

	for_each_bit(i, counters->present) {
		if (i < FIRST_FIXED)
			program_general(cpu, intel, i);
		else
			program_fixed(intel, i - FIRST_FIXED);
	}
	if (intel->programmed)
		intel->programmed(cpu);
	counters_update(cpu, counters);
	for_each_bit(i, counters->running & ~was_running)
		check_start(cpu, intel, i);
	for_each_bit(i, counters->running & intel->written)
		check_period(cpu, intel, i);
	intel->written &= ~counters->running;
}
