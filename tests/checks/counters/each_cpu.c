/* The counters of every CPU, and not only of those that cpus= selects. */
#include "arch/x86/smp/cpu_call.h"
#include "kernel/known_code.h"
#include "pmu/branch/pure/registers.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/private_state.h"

#define TURNS 1000
#define MARK 0x5a5a00
#define AFTER_OTHERS "after other CPUs used their counters,"

/* What is not the same on every CPU. */
struct marks {
	uint64_t fixed_control, control, status, debugctl;
	uint64_t selects[FIRST_FIXED_COUNTER];
	uint64_t interrupts;
};

static PER_CPU struct marks marks;

static struct marks read_marks(void)
{
	const struct counter_caps *caps = counter_caps();
	struct marks now = {.interrupts = THIS_CPU(irq_line).delivered};

	for_each_bit(number, busy_counters() & GENERAL_COUNTERS)
		now.selects[number] = rdmsr(counter_select_msr(caps, number));
	if (busy_counters() & FIXED_COUNTERS)
		now.fixed_control = rdmsr(MSR_INTEL_FIXED_CONTROL);
	if (caps->status_msr) {
		now.control = rdmsr(caps->control_msr);
		now.status = overflow_status();
	}
	if (is_intel() && caps->status_msr && !is_guest())
		now.debugctl = rdmsr(MSR_DEBUGCTL);
	return now;
}

static bool is_here(void)
{
	return !has_counters();
}

/* The counters are left running, but for ring 3, which this CPU does not enter. */
static void mark(void)
{
	const uint64_t counters = busy_counters();

	raise_overflows(counters, counters);
	select_busy(counters, SELECT_USER | SELECT_ENABLE);
	for_each_bit(number, counters)
		set_value(number, MARK + number);
	counters_set_freeze(true);
	apic_write(APIC_LVT_PERFORMANCE, VECTOR_TIMED);
	*THIS_CPU_POINTER(marks) = read_marks();
}

static void expect_marks(void)
{
	const struct marks *then = THIS_CPU_POINTER(marks);
	const struct marks now = read_marks();

	for_each_bit(number, busy_counters())
		expect_that(value_of(number), within(SLACK, MARK + number), "%s, " AFTER_OTHERS,
		            value_name(number).text);
	for_each_bit(number, busy_counters() & GENERAL_COUNTERS)
		expect_that(now.selects[number], exactly_hex(then->selects[number]),
		            "%s, " AFTER_OTHERS, select_name(number).text);
	expect_that(now.fixed_control, exactly_hex(then->fixed_control),
	            "IA32_FIXED_CTR_CTRL, " AFTER_OTHERS);
	expect_that(now.control, exactly_hex(then->control), "%s, " AFTER_OTHERS, CONTROL_NAME);
	expect_that(now.status, exactly_hex(then->status), "%s, " AFTER_OTHERS, STATUS_NAME);
	expect_that(now.debugctl, exactly_hex(then->debugctl), "IA32_DEBUGCTL, " AFTER_OTHERS);
	expect_that(apic_read(APIC_LVT_PERFORMANCE), exactly_hex(VECTOR_TIMED),
	            "the LVT performance counter entry, " AFTER_OTHERS);
	expect_that(now.interrupts - then->interrupts, exactly(0),
	            "the number of interrupts, " AFTER_OTHERS);
}

static void exercise(void)
{
	counters_quiesce();
	for_each_bit(number, busy_counters()) {
		struct event *event = open_on_counter(HARDWARE_BRANCHES, number)
		                              ?: open_on_counter(HARDWARE_INSTRUCTIONS, number);

		if (event) {
			const uint64_t expected =
			        event->route.config == HARDWARE_BRANCHES ? TURNS : 2 * TURNS;

			expect_that(count_turns(event, workload_spin, TURNS),
			            within(expected / 50, expected), "%s, counting a known loop,",
			            value_name(number).text);
			event_close(event);
		}
		expect_that(raise_overflows(BIT(number), BIT(number)), exactly(1),
		            "the number of interrupts for an overflow of %s",
		            value_name(number).text);
		if (counter_caps()->status_msr)
			expect_that(overflow_status(), exactly_hex(BIT(number)),
			            "%s, after an overflow of %s,", STATUS_NAME,
			            value_name(number).text);
		end_overflows(BIT(number));
	}
	counters_quiesce();
}

#define OTHERS_TURNS 200000

static void spin_long(void *argument)
{
	(void)argument;
	workload_spin(OTHERS_TURNS);
}

/* This CPU halts meanwhile, so only the call itself is its own work. */
static void expect_own_work_only(unsigned other)
{
	struct event *event = open_hardware(HARDWARE_INSTRUCTIONS, 0, NULL);
	uint64_t least = UINT64_MAX;

	for (unsigned run = 0; run < COUNTING_RUNS && least > OTHERS_TURNS; run++) {
		event_reset(event);
		event_start(event);
		cpu_call_or_fault(other, spin_long, NULL);
		event_stop(event);
		least = event_read(event);
	}
	expect_that(least, at_most(OTHERS_TURNS),
	            "%s, counting instructions while only CPU %u runs %d,",
	            value_name(counter_of(event)->number).text, other, 2 * OTHERS_TURNS);
	event_close(event);
}

CHECK(pmc_each_cpu, .name = "pmc.each-cpu", .needs = has_counters, .scope = ON_BOOT_CPU,
      .about = "Every counter of every CPU counts and interrupts, and no CPU changes another's")
{
	expect_private_state(&(struct private_state){.is_here = is_here,
	                                             .mark = mark,
	                                             .expect_marks = expect_marks,
	                                             .exercise = exercise});
	for_each_cpu(other, test_usable_cpus())
		if (other != this_cpu_number())
			expect_own_work_only(other);
}
