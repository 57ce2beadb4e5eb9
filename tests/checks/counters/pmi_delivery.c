/* What the hardware does by itself at an overflow. */
#include <inttypes.h>

#include "kernel/known_code.h"
#include "kernel/test.h"
#include "tests/rig/overflow.h"

#define ROUNDS 8
#define SETTLING_TURNS 20000 /* for a second interrupt to show */
#define TURNS UINT64_C(10000)

static void require_interrupt(struct overflow *overflow)
{
	overflow_arm(overflow);
	REQUIRE(overflow_wait(overflow), "an overflow of %s raises no interrupt",
	        counter_name(overflow->counter->number).text);
}

static struct overflow *open_instructions(void)
{
	return overflow_open(open_hardware(HARDWARE_INSTRUCTIONS, 0, NULL), &nmi_line);
}

static void check_once(struct counter *counter)
{
	struct overflow *overflow = overflow_open(&counter->event, &nmi_line);

	for (unsigned round = 0; round < ROUNDS; round++) {
		require_interrupt(overflow);
		workload_spin(SETTLING_TURNS);
		overflow_disarm(overflow);
		REQUIRE(overflow->interrupts == 1,
		        "one overflow of %s raises %" PRIu64 " interrupts",
		        counter_name(counter->number).text, overflow->interrupts);
	}
	overflow_close(overflow);
}

CHECK(pmi_once, .name = "pmi.once", .needs = has_counters,
      .about = "Each overflow of each counter raises exactly one interrupt")
{
	on_each_counter(check_once);
}

static void check_status(struct counter *counter)
{
	const struct counter_unit *unit = this_counter_unit();
	const unsigned number = counter->number;
	struct overflow *overflow = overflow_open(&counter->event, &nmi_line);

	require_interrupt(overflow);
	overflow_disarm(overflow);
	EXPECT((overflow->status & unit->usable) == BIT(number),
	       "the status is 0x%" PRIx64 " at the interrupt of %s", overflow->status,
	       counter_name(number).text);
	EXPECT(!(rdmsr(unit->caps.status_msr) & BIT(number)), "the status bit of %s does not clear",
	       counter_name(number).text);
	overflow_close(overflow);
}

CHECK(pmi_status, .name = "pmi.status", .needs = has_counter_status,
      .about = "At an interrupt the global status names the counter that overflowed, and clears")
{
	on_each_counter(check_status);
}

static uint64_t undefined_bits(uint64_t status)
{
	const struct counter_caps *caps = &this_counter_unit()->caps;
	const uint64_t intel_only = STATUS_INTEL_METRICS | STATUS_INTEL_TRACE | STATUS_INTEL_SGX |
	                            STATUS_INTEL_UNCORE | STATUS_INTEL_BUFFER |
	                            STATUS_INTEL_CONDITION_CHANGED;

	return status & ~caps->status_bits & ~(caps->vendor == VENDOR_INTEL ? intel_only : 0);
}

CHECK(pmc_reserved_status, .name = "pmc.reserved-status", .needs = has_counter_status,
      .about = "The global status has no reserved bit set; what it held at boot is reported")
{
	const uint64_t at_boot = this_counter_unit()->survey.boot_status;
	struct overflow *overflow = open_instructions();

	if (at_boot)
		test_observe("the global status was 0x%" PRIx64 " at boot", at_boot);
	require_interrupt(overflow);
	overflow_disarm(overflow);
	EXPECT(!undefined_bits(overflow->status),
	       "the global status has the reserved bits 0x%" PRIx64 " set; update the microcode",
	       undefined_bits(overflow->status));
}

static void check_masked_entry(struct overflow *overflow)
{
	overflow_reload(overflow);
	workload_spin(SETTLING_TURNS);
	EXPECT(!overflow->interrupts, "an overflow interrupts while the entry should be masked");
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
	const bool intel = this_counter_unit()->caps.vendor == VENDOR_INTEL;
	struct overflow *overflow = open_instructions();

	require_interrupt(overflow);
	overflow_disarm(overflow);
	if (intel) {
		EXPECT(overflow->lvt & APIC_MASKED,
		       "the interrupt leaves the APIC's entry unmasked");
	} else {
		EXPECT(!(overflow->lvt & APIC_MASKED),
		       "the interrupt masks the APIC's entry, as only Intel's should");
		apic_write(APIC_LVT_PERFORMANCE, APIC_NMI | APIC_MASKED);
	}
	check_masked_entry(overflow);
}

/* The branches that another counter sees of a loop that runs wholly after an interrupt. */
static uint64_t branches_after_interrupt(void)
{
	struct overflow *overflow = open_instructions();
	struct event *bystander = open_hardware(HARDWARE_BRANCHES, 0, NULL);

	event_start(bystander);
	require_interrupt(overflow);

	const uint64_t before = event_read(bystander);

	workload_spin(TURNS);

	const uint64_t after = event_read(bystander);

	overflow_disarm(overflow);
	return after - before;
}

CHECK(pmi_no_freeze, .name = "pmi.no-freeze", .needs = has_counters,
      .about = "Unless it is asked to, an interrupt stops no counter")
{
	const uint64_t branches = branches_after_interrupt();

	EXPECT(branches >= TURNS,
	       "after an interrupt another counter sees %" PRIu64 " of %" PRIu64 " branches",
	       branches, TURNS);
}

CHECK(pmi_freeze, .name = "pmi.freeze", .needs = has_intel_counters,
      .about = "With DEBUGCTL bit 12 an interrupt stops every counter, so other counts read low")
{
	if (!counters_set_freeze(true))
		test_skip("DEBUGCTL bit 12 cannot be set, as is usual in a guest");
	EXPECT_EQ(branches_after_interrupt(), 0);
}
