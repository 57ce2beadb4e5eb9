/* The NMI books, kept by hand with times that a real NMI could not be made to have. */
#include "tests/drivers/support.h"

#define STORM_LENGTH 10000

static struct nmi_counts book(unsigned served, uint64_t rip, uint64_t tsc)
{
	const struct nmi_counts before = nmi_counts_now();

	THIS_CPU(nmi_line).entry_tsc = tsc;
	THIS_CPU(nmi_line).delivered++;
	nmi_account(served, &(struct iret_frame){.rip = rip});

	const struct nmi_counts counts = nmi_counts_since(before);

	test_planted_nmis(counts.unknown);
	return counts;
}

CHECK(deadlines, .name = "driver.nmi.deadlines",
      .about = "An allowance ends with the longest stall after its window, if it has one")
{
	nmi_allow_late(2);
	EXPECT_EQ(book(0, 1, INT64_MAX).late, 1);
	EXPECT_EQ(book(1, 2, tsc_now()).sample, 1);
	EXPECT_EQ(book(0, 3, INT64_MAX).late, 1);
	nmi_forget_late();

	const uint64_t began = tsc_now();

	EXPECT_EQ(book(3, 4, began).sample, 1);
	EXPECT_EQ(book(0, 5, tsc_now() + LATE_WINDOW + LONGEST_STALL).unknown, 1);
	EXPECT_EQ(book(0, 6, began + LATE_WINDOW + LONGEST_STALL).late, 1);
	EXPECT_EQ(book(0, 7, 1).late, 1);
	EXPECT_EQ(book(0, 8, 1).unknown, 1);
}

static uint64_t ticks_to_settle(void)
{
	const uint64_t began = tsc_now();

	nmi_settle();
	return tsc_now() - began;
}

CHECK(settling, .name = "driver.nmi.settling",
      .about = "Settling waits out an allowance, even one left open, and else not at all")
{
	EXPECT_RANGE(ticks_to_settle(), 0, LATE_WINDOW / 100);
	nmi_allow_late(1);
	EXPECT_RANGE(ticks_to_settle(), LATE_WINDOW + LATE_WINDOW / 64, LATE_WINDOW * 9 / 8);
	nmi_allow_late(1);
	nmi_limit_late();
	delay_until(tsc_now() + LATE_WINDOW / 2);
	EXPECT_RANGE(ticks_to_settle(), LATE_WINDOW / 4, LATE_WINDOW * 5 / 8);
}

/* Returns the storms. Each NMI is `step` bytes of code and `gap` ticks after the last. */
static uint64_t book_unknown(unsigned nmis, uint64_t step, uint64_t gap)
{
	static uint64_t rip = 100;
	uint64_t storms = 0;

	rip++;
	for (uint64_t i = 0; i < nmis; i++, rip += step)
		storms += book(0, rip, i * gap).storms;
	return storms;
}

CHECK(no_storm, .name = "driver.nmi.no-storm", .scope = ON_BOOT_CPU,
      .about = "Unknown NMIs are no storm if they are few or slow, or the code gets on")
{
	EXPECT_EQ(book_unknown(STORM_LENGTH, 0, 1), 0);
	EXPECT_EQ(book_unknown(STORM_LENGTH + 1, 1, 1), 0);
	EXPECT_EQ(book_unknown(STORM_LENGTH + 1, 0, LATE_WINDOW), 0);
}

CHECK(vector_books, .name = "driver.nmi.vector",
      .about = "An interrupt by vector counts as served once, if any source had work")
{
	const uint64_t before = THIS_CPU(irq_line).served;

	irq_account(0);
	EXPECT_EQ(THIS_CPU(irq_line).served, before);
	irq_account(1);
	irq_account(2);
	EXPECT_EQ(THIS_CPU(irq_line).served, before + 2);
}
