/* The counters' handler has a short path for each order of unmasking, and each must work. */
#include <inttypes.h>

#include "tests/drivers/support.h"
#include "tests/rig/branch_test.h"
#include "tests/rig/counter_registers.h"
#include "tests/rig/overflow.h"

static void expect_every_sample(struct event_attr attr, const char *manner)
{
	struct event *event = open_here(attr);
	const uint64_t total = count_call(event, workload_spin, 20 * attr.period + attr.period / 2);

	expect_that(ring_count(&event->ring), exactly(total / attr.period), "the samples %s",
	            manner);
	expect_that(total, between(20 * attr.period, 22 * attr.period), "their total");
	event_close(event);
}

/* A period that ends in the handler's last steps finds the APIC's entry still masked. */
static void expect_no_stall(struct event_attr attr, const char *manner)
{
	const uint64_t skid = overflow_skid(HARDWARE_INSTRUCTIONS);

	attr.config = HARDWARE_INSTRUCTIONS;
	attr.burst = 6;
	attr.ring_slots = 8;
	for (attr.period = skid + COUNTER_MIN_PERIOD; attr.period < skid + 100; attr.period++) {
		struct event *event = try_open(attr, NULL);

		if (!event)
			continue;
		event_start(event);
		workload_spin(4 * attr.period + 100);
		expect_that(event->throttled, exactly(1),
		            "the bursts that end with a period of %" PRIu64 " %s", attr.period,
		            manner);
		event_close(event);
	}
}

static void in_each_manner(void (*expect)(struct event_attr attr, const char *manner))
{
	const struct event_attr attrs[] = {attr_of("branches/period=5003/"),
	                                   attr_of("branches/period=5003,no_pause/"),
	                                   branch_event_attr(5003, BIT(BRANCHES_ANY))};
	static const char *const names[] = {"pausing", "not pausing", "with branch records"};

	for (enum unmask_order order = UNMASK_EARLY; order <= UNMASK_UNTRIED; order++) {
		if (order == (is_intel() ? UNMASK_NEVER : UNMASK_LATE))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(attrs) - (has_branch_records() != NULL); i++) {
			const struct nmi_counts nmis = nmi_counts_now();
			char manner[64];

			snprintf(manner, sizeof(manner), "in order %u, %s", order, names[i]);
			counters_set_unmask_order(order);
			expect(attrs[i], manner);
			nmi_settle();
			/* Haswell repeats an NMI that is unmasked too early. */
			if (order != counter_caps()->unmask)
				test_planted_nmis(nmi_counts_since(nmis).unknown);
		}
	}
}

CHECK(orders, .name = "driver.counters.orders", .needs = has_counters,
      .about = "Every short path takes every sample, in every order of unmasking")
{
	in_each_manner(expect_every_sample);
}

CHECK(no_stall, .name = "driver.counters.no-stall", .needs = has_counters,
      .about = "No short path loses its interrupt to a period that ends in the handler")
{
	in_each_manner(expect_no_stall);
}
