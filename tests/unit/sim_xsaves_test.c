/* XSAVES and XRSTORS of the architectural LBR, against the documented layout. */
#include "tests/unit/expect.h"
#include "tests/unit/sim_guest.h"

#define MSR_XSS 0xda0
#define MSR_LBR_CTL 0x14ce
#define MSR_LBR_DEPTH 0x14cf
#define MSR_LAST_FROM 0x151f
#define MSR_FIRST_TO 0x1600
#define LBR BIT(15)
#define AREA(offset) guest.memory[(GUEST_DATA + (offset)) / sizeof(uint64_t)]

static enum msr_result run(bool restore)
{
	return cpu_xsaves(guest.cpu, &(struct xsaves){GUEST_DATA, LBR, 7, restore});
}

static void save_some_records(void)
{
	guest_boot("sapphirerapids", (struct options){0});
	guest_wrmsr(MSR_XSS, LBR);
	guest_wrmsr(MSR_LAST_FROM, 0x1234);
	guest_wrmsr(MSR_FIRST_TO, 0x5678);
	guest_wrmsr(MSR_LBR_CTL, 0x7f0007);
	assert_eq(run(false), MSR_DONE);
}

Test(sim_xsaves, the_area_holds_the_registers_and_restores_them)
{
	save_some_records();
	expect_eq(AREA(0x200), LBR);
	expect_eq(AREA(0x208), 0x8000000000008000);
	expect_eq(AREA(0x240), 0x7f0007);
	expect_eq(AREA(0x248), 32);
	expect_eq(AREA(0x270), 0x5678);
	expect_eq(AREA(0x268 + 24 * 31), 0x1234);
	expect_eq(guest_rdmsr(MSR_LBR_CTL), 0x7f0007);

	guest_wrmsr(MSR_LBR_CTL, 0);
	guest_wrmsr(MSR_LBR_DEPTH, 32);
	assert_eq(run(true), MSR_DONE);
	expect_eq(guest_rdmsr(MSR_LBR_CTL), 0x7f0007);
	expect_eq(guest_rdmsr(MSR_LAST_FROM), 0x1234);

	guest_wrmsr(MSR_LBR_DEPTH, 16);
	assert_eq(run(true), MSR_DONE);
	expect_eq(guest_rdmsr(MSR_LBR_DEPTH), 16);
	expect_eq(guest_rdmsr(MSR_FIRST_TO), 0);
}

Test(sim_xsaves, the_initial_state_leaves_stale_entries_in_the_area)
{
	save_some_records();
	guest_wrmsr(MSR_LBR_CTL, 0);
	guest_wrmsr(MSR_LBR_DEPTH, 32);
	assert_eq(run(false), MSR_DONE);
	expect_eq(AREA(0x200), 0);
	expect_eq(AREA(0x270), 0x5678);
	assert_eq(run(true), MSR_DONE);
	expect_eq(guest_rdmsr(MSR_FIRST_TO), 0);
}

Test(sim_xsaves, a_bad_header_or_control_faults_and_an_older_cpu_lacks_the_instructions)
{
	static const unsigned offsets[] = {0x200, 0x208, 0x238, 0x240};

	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
		save_some_records();
		AREA(offsets[i]) |= BIT(40);
		expect_eq(run(true), MSR_FAULT, "offset %#x", offsets[i]);
	}
	guest_boot("haswell", (struct options){0});
	expect_eq(run(false), MSR_UNCLAIMED);
}
