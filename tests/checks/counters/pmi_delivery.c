/* What the hardware does by itself at an overflow. */
#include "arch/x86/clock/wait.h"
#include "kernel/known_code.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/overflow.h"

#define ROUNDS 8
#define TURNS UINT64_C(2000)
#define LVT_NAME "the LVT performance counter entry"

static void require_interrupt(struct overflow *overflow)
{
	overflow_arm(overflow);
	REQUIRE(overflow_wait(overflow), "an overflow of %s raises no interrupt",
	        value_name(overflow->counter->number).text);
}

static struct overflow *open_instructions(void)
{
	return overflow_open(open_hardware(HARDWARE_INSTRUCTIONS, 0, NULL), &nmi_line);
}

static void check_once(struct event *event)
{
	struct overflow *overflow = overflow_open(event, &nmi_line);

	for (unsigned round = 0; round < ROUNDS; round++) {
		require_interrupt(overflow);
		workload_spin(SETTLING_TURNS);
		overflow_disarm(overflow);
		require_that(overflow->interrupts, exactly(1),
		             "the number of NMIs for one overflow of %s",
		             value_name(overflow->counter->number).text);
	}
	overflow_close(overflow);
}

CHECK(pmi_once, .name = "pmi.once", .needs = has_counters,
      .about = "Each overflow of each counter raises exactly one interrupt")
{
	on_each_busy_counter(check_once);
}

#define MARGIN UINT64_C(100) /* branches: more than starting and stopping take */

struct near_miss {
	uint64_t counted, interrupts;
};

/* Runs a loop with the counter so many branches from its wrap. An SMI only adds to either figure.
 */
static struct near_miss run_from(const struct counter *counter, uint64_t before_wrap)
{
	const volatile uint64_t *delivered = &THIS_CPU_POINTER(irq_line)->delivered;
	const unsigned number = counter->number;
	struct near_miss least = {UINT64_MAX, UINT64_MAX};

	for (unsigned run = 0; run < COUNTING_RUNS; run++) {
		const uint64_t before = *delivered;

		apic_write(APIC_LVT_PERFORMANCE, VECTOR_TIMED);
		set_value(number, -before_wrap & counter->value_mask);
		counter_write_select(number, counter->code.config | SELECT_KERNEL | SELECT_ENABLE |
		                                     SELECT_INTERRUPT);
		interrupts_off(); /* so that the handler's branches are not counted */
		counters_enable(BIT(number));
		workload_spin(TURNS);
		end_overflows(BIT(number));
		interrupts_on();
		workload_spin(SETTLING_TURNS);
		/* One that is due gets as long as it needs. */
		if (before_wrap < TURNS)
			(void)WAIT_UNTIL(*delivered != before, 10 * MILLISECOND);
		least.counted = min_u64(least.counted,
		                        (value_of(number) + before_wrap) & counter->value_mask);
		least.interrupts = min_u64(least.interrupts, *delivered - before);
	}
	return least;
}

CHECK(pmi_exact, .name = "pmi.exact", .needs = has_counters,
      .about = "No interrupt comes before the wrap, and a counter loses no event at it")
{
	for_each_bit(number, this_counter_unit()->usable & GENERAL_COUNTERS) {
		struct event *event = open_on_counter(HARDWARE_BRANCHES, number);

		if (!event)
			continue;

		const struct near_miss short_of = run_from(counter_of(event), TURNS + MARGIN);
		const struct near_miss past = run_from(counter_of(event), TURNS / 2);

		expect_that(short_of.interrupts, exactly(0),
		            "the number of interrupts from %s, stopped just short of its wrap,",
		            value_name(number).text);
		expect_that(past.interrupts, exactly(1),
		            "the number of interrupts from %s, counting branches past its wrap,",
		            value_name(number).text);
		expect_that(past.counted, within(SLACK, short_of.counted),
		            "the rise of %s in a loop that wraps it", value_name(number).text);
		event_close(event);
	}
}

static void check_masked_entry(struct overflow *overflow)
{
	overflow_reload(overflow);
	workload_spin(SETTLING_TURNS);
	expect_that(overflow->interrupts, exactly(0),
	            "the number of interrupts while " LVT_NAME " should be masked");
	ONCE(overflow->interrupts) = 0;
	apic_write(APIC_LVT_PERFORMANCE, APIC_NMI);
	workload_spin(SETTLING_TURNS);
	overflow_disarm(overflow);
	test_observe("an interrupt that is raised while the entry is masked is %s",
	             overflow->interrupts ? "delivered when it is unmasked" : "lost");
}

CHECK(pmi_mask, .name = "pmi.mask", .needs = has_counters,
      .about = "Intel masks the APIC's entry at each interrupt and AMD does not; the mask holds")
{
	struct overflow *overflow = open_instructions();

	require_interrupt(overflow);
	overflow_disarm(overflow);
	expect_that(FIELD_GET(APIC_MASKED, overflow->lvt), exactly(is_intel()),
	            "the mask bit of " LVT_NAME " at an interrupt");
	expect_that(overflow->lvt & APIC_DELIVERY, exactly_hex(APIC_NMI),
	            "the delivery mode of " LVT_NAME " at an interrupt");
	if (!is_intel())
		apic_write(APIC_LVT_PERFORMANCE, APIC_NMI | APIC_MASKED);
	check_masked_entry(overflow);
}
