/* The simulator's issue slots: they add up, and a miss is blamed on memory. */
#include "tests/unit/expect.h"
#include "tests/unit/sim_guest.h"

#define MSR_METRICS 0x329
#define MSR_SLOTS 0x30c
#define COUNTS 0x430000

static void miss_a_thousand_times(void)
{
	for (uint64_t line = 0; line < 1000; line++)
		guest_access(ACCESS_LOAD, 0x200000 + 64 * line);
	guest_nops(1);
}

static unsigned metric(unsigned byte)
{
	return guest_rdmsr(MSR_METRICS) >> 8 * byte & 0xff;
}

Test(sim_topdown, the_metrics_are_shares_of_the_slots_and_can_be_restored)
{
	guest_boot("sapphirerapids", (struct options){0});
	guest_wrmsr(0x38d, 0x3000);
	guest_wrmsr(0x38f, BIT(35) | BIT(48));
	guest_nops(100000);
	expect_eq(guest_rdmsr(MSR_SLOTS), 600000);
	expect_near(metric(0), 255 / 6, 1);
	expect_near(metric(0) + metric(1) + metric(2) + metric(3), 255, 2);
	expect_eq(metric(7), 0);

	guest_wrmsr(MSR_SLOTS, 0);
	guest_wrmsr(MSR_METRICS, 0);
	miss_a_thousand_times();
	expect_near(metric(7), 255 * 5 / 6, 1);

	guest_wrmsr(0x38f, 0);
	guest_wrmsr(MSR_SLOTS, 2550000);
	guest_wrmsr(MSR_METRICS, 0x40200a1080331933);
	expect_eq(guest_rdmsr(MSR_METRICS), 0x40200a1080331933);
}

Test(sim_topdown, zens_events_add_up_to_its_slots)
{
	static const uint64_t selects[] = {0x1000001a0, 0x100001ea0, 0x07aa, 0xa2d6, 0x0076};
	uint64_t counts[G_N_ELEMENTS(selects)];

	guest_boot("zen5", (struct options){0});
	for (unsigned i = 0; i < G_N_ELEMENTS(selects); i++)
		guest_wrmsr(0xc0010200 + 2 * i, COUNTS | selects[i]);
	guest_wrmsr(0xc0000301, 0x1f);
	guest_nops(9000);
	miss_a_thousand_times();
	for (unsigned i = 0; i < G_N_ELEMENTS(selects); i++)
		counts[i] = guest_rdmsr(0xc0010201 + 2 * i);
	expect_eq(counts[0] + counts[1] + counts[2], 8 * counts[4]);
	expect_eq(counts[3], 1000 * 7 / 8);
}
