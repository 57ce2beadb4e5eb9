/* The IBS model, driven by raw register values. */
#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "tests/unit/expect.h"
#include "tests/unit/sim_guest.h"

#define FETCH_CONTROL 0xc0011030
#define FETCH_LINEAR 0xc0011031
#define OP_CONTROL 0xc0011033
#define OP_RIP 0xc0011034
#define OP_DATA2 0xc0011036
#define OP_DATA3 0xc0011037
#define OP_LINEAR 0xc0011038
#define OP_TARGET 0xc001103b

#define OP_L3_MISS_ONLY BIT(16)
#define OP_ENABLE BIT(17)
#define OP_VALID BIT(18)
#define OP_COUNT BITS(58, 32)
#define FETCH_ENABLE BIT(48)

#define LVT(n) (0x500 + 0x10 * (n))
#define LVT_NMI 0x400
#define PERIOD 0x100
#define DELAY 40
#define ARM_OP (OP_ENABLE | PERIOD >> 4)

TestSuite(sim_ibs, .init = cr_redirect_stderr);

static void boot(const char *profile, uint64_t seed)
{
	guest_boot(profile, (struct options){.seed = seed, .delay = DELAY});
	cpu_write_apic(guest.cpu, LVT(0), LVT_NMI);
}

static void take_op_sample(void)
{
	guest_wrmsr(OP_CONTROL, ARM_OP);
	guest_nops(2 * PERIOD);
}

/* Returns OpData3. */
static uint64_t sample_load(uint64_t address)
{
	guest_wrmsr(OP_CONTROL, ARM_OP);
	guest_nops(PERIOD);
	guest_access(ACCESS_LOAD, address);
	guest_nops(1);
	return guest_rdmsr(OP_DATA3);
}

Test(sim_ibs, the_interrupt_follows_the_tagged_op_by_the_delay_and_the_engine_waits)
{
	boot("zen4", 1);
	guest_wrmsr(OP_CONTROL, ARM_OP);
	guest_nops(10 * PERIOD);
	expect_eq(guest.interrupts, 1);
	expect_eq(guest.interrupted_after, PERIOD + 1 + DELAY);
	expect_eq(guest_rdmsr(OP_CONTROL) & ~OP_COUNT, ARM_OP | OP_VALID);
	expect_eq(guest_rdmsr(OP_RIP), GUEST_CODE);
	expect_eq(machine.violations, 0);
}

Test(sim_ibs, a_stop_wipes_val_but_not_the_interrupt_on_its_way)
{
	boot("zen4", 1);
	guest_wrmsr(OP_CONTROL, ARM_OP);
	guest_nops(PERIOD + DELAY / 2);
	guest_wrmsr(OP_CONTROL, 0);
	expect_eq(guest.interrupts, 0);
	guest_nops(DELAY);
	expect_eq(guest.interrupts, 1);
	expect_eq(guest_rdmsr(OP_CONTROL), 0);
}

Test(sim_ibs, a_masked_entry_gives_no_interrupt)
{
	boot("zen4", 1);
	cpu_write_apic(guest.cpu, LVT(0), LVT_NMI | BIT(16));
	take_op_sample();
	cr_expect(guest_rdmsr(OP_CONTROL) & OP_VALID);
	expect_eq(guest.interrupts, 0);
}

Test(sim_ibs, family_10h_interrupts_only_once_pci_names_an_entry)
{
	boot("k10", 1);
	cpu_write_apic(guest.cpu, LVT(1), LVT_NMI);
	take_op_sample();
	expect_eq(guest.interrupts, 0);
	machine_write_pci(PCI_ADDRESS(0, 0x18, 3, 0x1cc), 4, true, 0x101);
	take_op_sample();
	expect_eq(guest.interrupts, 0, "port 0xCF8 does not reach 0x1CC by default");
	machine_write_pci(PCI_ADDRESS(0, 0x18, 3, 0x1cc), 4, false, 0x101);
	take_op_sample();
	expect_eq(guest.interrupts, 1);
}

Test(sim_ibs, a_bit_or_register_faults_until_the_generation_that_brought_it)
{
	static const struct {
		uint32_t msr;
		uint64_t value;
		const char *without, *with;
	} rows[] = {
	        {OP_CONTROL, BIT(20), "k10", "zen2"},
	        {OP_CONTROL, BIT(52), "k10", "zen2"},
	        {OP_TARGET, 0, "k10", "zen2"},
	        {OP_CONTROL, OP_L3_MISS_ONLY, "zen3", "zen4"},
	        {FETCH_CONTROL, BIT(59), "zen3", "zen4"},
	        {OP_CONTROL, BIT(63), "zen4", "zen5"},
	        {0xc001103e, 1, "zen5", "zen6"},
	        {OP_CONTROL, 0, "skylake", "k10"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		boot(rows[i].without, 1);
		expect_eq(cpu_write_msr(guest.cpu, rows[i].msr, rows[i].value), MSR_FAULT,
		          "row %zu", i);
		boot(rows[i].with, 1);
		guest_wrmsr(rows[i].msr, rows[i].value);
	}
}

Test(sim_ibs, undefined_programming_is_a_violation_and_a_repeat_is_printed_once)
{
	boot("k10", 1);
	guest_wrmsr(OP_CONTROL, OP_ENABLE | 0x9);
	expect_eq(machine.violations, 0);
	guest_wrmsr(OP_CONTROL, OP_ENABLE | 0x8);
	guest_wrmsr(OP_CONTROL, OP_ENABLE | 0x8);
	guest_wrmsr(OP_CONTROL, ARM_OP | field_put(PERIOD, OP_COUNT));
	guest_wrmsr(OP_CONTROL, 0);
	expect_eq(machine.violations, 4);
	cr_expect_stderr_eq_str(
	        "pmuscope-sim: violation: ibs-op-count: CPU 0: MaxCnt 0x80 is below the minimum, "
	        "0x90\n"
	        "pmuscope-sim: violation: ibs-op-count: CPU 0: the count starts at 0x100, not "
	        "below MaxCnt 0x100\n"
	        "pmuscope-sim: violation: ibs-erratum-420: CPU 0: the IBS op engine was disabled "
	        "with MaxCnt set, which can raise an endless interrupt\n");
}

Test(sim_ibs, the_two_step_stop_of_erratum_420_is_no_violation)
{
	boot("k10", 1);
	guest_wrmsr(OP_CONTROL, ARM_OP);
	guest_wrmsr(OP_CONTROL, OP_ENABLE);
	guest_wrmsr(OP_CONTROL, 0);
	expect_eq(machine.violations, 0);
}

static uint64_t junk_from(uint64_t seed)
{
	boot("zen4", seed);
	take_op_sample();
	return guest_rdmsr(OP_LINEAR);
}

Test(sim_ibs, an_unfilled_register_holds_junk_that_follows_the_seed)
{
	const uint64_t first = junk_from(1);

	expect_eq(junk_from(1), first);
	expect_that(junk_from(2), !=, first);
}

Test(sim_ibs, the_count_restarts_with_seven_random_bits)
{
	uint64_t least = UINT64_MAX, most = 0;

	boot("zen4", 1);
	for (unsigned i = 0; i < 2000; i++) {
		take_op_sample();
		least = MIN(least, field_get(guest_rdmsr(OP_CONTROL), OP_COUNT));
		most = MAX(most, field_get(guest_rdmsr(OP_CONTROL), OP_COUNT));
	}
	expect_eq(most - least, 127);
}

Test(sim_ibs, a_load_comes_from_its_home_memory_and_then_from_the_l1)
{
	const uint64_t miss = BIT(7) | BIT(20);

	boot("zen4-2s", 1);
	expect_eq(sample_load(0x4008) & miss, miss);
	expect_eq(guest_rdmsr(OP_LINEAR), 0x4008);
	expect_eq(guest_rdmsr(OP_DATA2), 0x03);
	expect_eq(sample_load(0x4010) & (miss | BIT(0)), BIT(0));
	sample_load(GUEST_NODE_BYTES);
	expect_eq(guest_rdmsr(OP_DATA2), 0x13);
}

Test(sim_ibs, a_line_that_another_l3_modified_comes_from_there)
{
	boot("zen4-2s", 1);
	guest.cpu = &machine.cpus[machine.cpu_count - 1];
	guest_access(ACCESS_STORE, 0x4000);
	guest.cpu = machine.cpus;
	sample_load(0x4000);
	expect_eq(guest_rdmsr(OP_DATA2), 0x15);
}

Test(sim_ibs, a_page_size_is_a_flag_on_zen4_and_a_number_on_zen5)
{
	const uint64_t tlb_bits = BITS(6, 2) | BIT(19), both_missed = BITS(3, 2);

	boot("zen4", 1);
	expect_eq(sample_load(0x4000) & tlb_bits, both_missed);
	expect_eq(sample_load(0x4000) & tlb_bits, BIT(5));
	boot("zen5", 1);
	expect_eq(sample_load(0x4000) & tlb_bits, both_missed | 2 << 4);
}

Test(sim_ibs, the_l3_filter_restarts_the_count_in_silence)
{
	boot("zen4", 1);
	guest_wrmsr(OP_CONTROL, ARM_OP | OP_L3_MISS_ONLY);
	guest_nops(10 * PERIOD);
	expect_eq(guest.interrupts, 0);
	for (uint64_t line = 0; line < 2 * PERIOD; line++)
		guest_access(ACCESS_LOAD, 64 * line);
	expect_eq(guest.interrupts, 1);
}

static unsigned fetch_samples_with_plain_rearm(const char *profile)
{
	boot(profile, 1);
	for (unsigned i = 0; i < 3; i++) {
		guest_wrmsr(FETCH_CONTROL, FETCH_ENABLE | PERIOD >> 4);
		guest_nops(2 * PERIOD);
	}
	expect_eq(guest_rdmsr(FETCH_LINEAR), GUEST_CODE);
	return guest.interrupts;
}

Test(sim_ibs, on_family_17h_only_a_rising_enable_resets_the_fetch_count)
{
	expect_eq(fetch_samples_with_plain_rearm("zen4"), 3);
	expect_eq(fetch_samples_with_plain_rearm("zen2"), 1);
}
