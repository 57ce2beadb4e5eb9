/* The simulated APIC in its two modes, and under a hypervisor. */
#include "tests/unit/expect.h"
#include "tests/unit/sim_guest.h"

#define MSR_APIC_BASE 0x1b
#define LVTPC 0x340
#define MSR_LVTPC 0x834
#define MSR_EXTENDED_FEATURES 0x840
#define MSR_EXTENDED_LVT 0x850
#define NMI 0x400

Test(sim_apic, each_mode_has_its_own_way_to_the_registers)
{
	uint32_t value;

	guest_boot("zen4", (struct options){0});
	guest_nops(1);
	expect_eq(cpu_write_msr(guest.cpu, MSR_LVTPC, NMI), MSR_UNCLAIMED);
	cr_assert(cpu_write_apic(guest.cpu, LVTPC, NMI));
	guest.x2apic = true;
	expect_eq(guest_rdmsr(MSR_LVTPC), NMI);
	expect_eq(guest_rdmsr(MSR_EXTENDED_FEATURES), 4 << 16);
	expect_eq(guest_rdmsr(MSR_EXTENDED_LVT + 3), BIT(16));
	expect_eq(cpu_write_msr(guest.cpu, MSR_EXTENDED_LVT, NMI | BIT(17)), MSR_FAULT);
	expect_eq(cpu_write_msr(guest.cpu, MSR_EXTENDED_FEATURES, 0), MSR_FAULT);
	expect_eq(machine.violations, 0);
	cr_assert(cpu_read_apic(guest.cpu, LVTPC, &value));
	expect_eq(value, UINT32_MAX);
	expect_eq(machine.violations, 1);
}

Test(sim_apic, locked_x2apic_mode_cannot_be_left)
{
	guest_boot("sapphirerapids", (struct options){.x2apic_locked = true});
	expect_eq(guest.x2apic, true);
	expect_eq(guest_rdmsr(0xbd), 1);
	expect_eq(cpu_write_msr(guest.cpu, MSR_APIC_BASE, 0), MSR_FAULT);
}

/* Returns the instructions from the start of a period of 1,000 to its interrupt. */
static uint64_t overflow_on(const char *profile)
{
	guest_boot(profile, (struct options){0});
	cpu_write_apic(guest.cpu, LVTPC, NMI);
	guest_wrmsr(0xc1, -1000);
	guest_wrmsr(0x186, 0x5300c0);
	guest_nops(2000);
	expect_eq(guest.interrupts, 1, "%s", profile);
	return guest.interrupted_after;
}

Test(sim_apic, a_guest_pays_for_registers_and_gets_its_interrupt_late)
{
	expect_eq(overflow_on("skylake"), 1000);
	expect_eq(guest.skipped, 0);
	expect_eq(overflow_on("skylake-guest"), 1400);
	expect_eq(guest.skipped, 4 * 1500);
}
