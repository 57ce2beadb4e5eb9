/* The PEBS model, against the documented layouts and state machine. */
#include "tests/unit/expect.h"
#include "tests/unit/sim_guest.h"

#define MSR_PMC 0xc1
#define MSR_SELECT 0x186
#define MSR_CAPABILITIES 0x345
#define MSR_FIXED_CONTROL 0x38d
#define MSR_STATUS 0x38e
#define MSR_CONTROL 0x38f
#define MSR_PEBS_ENABLE 0x3f1
#define MSR_DATA_CFG 0x3f2
#define MSR_PEBS_BASE 0x3f4
#define MSR_PEBS_INDEX 0x3f5
#define MSR_LOAD_LATENCY 0x3f6
#define MSR_DS_AREA 0x600
#define MSR_CFG_C 0x1903

#define COUNTS 0x430000 /* in both rings, with no interrupt */
#define ADAPTIVE BIT(34)
#define INSTRUCTIONS 0x00c0
#define LOADS 0x81d0
#define THRESHOLD_STATUS BIT(62)

#define BUFFER (GUEST_DATA + 0x1000)
#define DATA 0x200040
#define DS(offset) guest.memory[(GUEST_DATA + (offset)) / sizeof(uint64_t)]
#define RECORD(offset) guest.memory[(BUFFER + (offset)) / sizeof(uint64_t)]
#define WRITTEN (DS(0x28) - BUFFER)

static void boot(const char *profile)
{
	guest_boot(profile, (struct options){0});
	for (unsigned i = 0; i < 16; i++)
		guest.registers.general[i] = i;
	guest.registers.tsc = 0x1000;
	cpu_write_apic(guest.cpu, 0x340, 0x400);
	guest_wrmsr(MSR_CONTROL, 0);
}

static void boot_with_buffer(const char *profile, unsigned room, unsigned threshold)
{
	boot(profile);
	DS(0x20) = DS(0x28) = BUFFER;
	DS(0x30) = BUFFER + room;
	DS(0x38) = BUFFER + threshold;
	guest_wrmsr(MSR_DS_AREA, GUEST_DATA);
}

static void start(unsigned counter, uint64_t event, uint64_t period, uint64_t enable)
{
	DS(0x40 + 8 * counter) = -period;
	guest_wrmsr(MSR_PMC + counter, -period);
	guest_wrmsr(MSR_SELECT + counter, COUNTS | event);
	guest_wrmsr(MSR_PEBS_ENABLE, BIT(counter) | enable);
	guest_wrmsr(MSR_CONTROL, BIT(counter));
}

static void load_from_memory(unsigned count)
{
	while (count--) {
		cpu_flush_line(guest.cpu, DATA);
		guest_access(ACCESS_LOAD, DATA);
	}
	guest_nops(1); /* an instruction retires when the next one starts */
}

Test(sim_pebs, capabilities_are_those_read_from_real_parts)
{
	static const struct {
		const char *profile;
		uint64_t capabilities;
	} rows[] = {{"haswell", 0x32c4}, {"skylake", 0x33c5}, {"sapphirerapids", 0xf4ff}};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		boot(rows[i].profile);
		expect_eq(guest_rdmsr(MSR_CAPABILITIES), rows[i].capabilities);
	}
	boot("skylake");
	guest_wrmsr(MSR_PEBS_ENABLE, 0xf0000000f);
	expect_eq(cpu_write_msr(guest.cpu, MSR_PEBS_ENABLE, BIT(4)), MSR_FAULT);
	expect_eq(cpu_write_msr(guest.cpu, MSR_DS_AREA, BIT(47)), MSR_FAULT);
}

Test(sim_pebs, the_wrap_arms_and_the_next_event_records)
{
	boot_with_buffer("skylake", 3 * 0xc8 + 8, 2 * 0xc8);
	start(2, LOADS, 10, 0);
	load_from_memory(10);
	expect_eq(WRITTEN, 0);
	expect_eq(guest_rdmsr(MSR_STATUS), BIT(2));
	load_from_memory(1);
	expect_eq(WRITTEN, 0xc8);
	expect_eq(guest_rdmsr(MSR_STATUS) + guest.interrupts, 0);
	expect_eq(guest_rdmsr(MSR_PMC + 2), BIT(48) - 10);
	expect_eq(RECORD(0x18), 1, "RBX");
	expect_eq(RECORD(0x90), BIT(2));
	expect_eq(RECORD(0x98), DATA);
	expect_eq(RECORD(0xb0), GUEST_CODE);
	expect_eq(RECORD(0xc0), 0x1000);
	load_from_memory(11);
	expect_eq(guest_rdmsr(MSR_STATUS), THRESHOLD_STATUS);
	expect_eq(guest.interrupts, 1);
	load_from_memory(33);
	expect_eq(WRITTEN, 3 * 0xc8, "a full buffer");
	expect_eq(machine.violations, 0);
}

Test(sim_pebs, a_period_is_one_event_longer_but_for_pdist)
{
	static const struct {
		const char *profile;
		unsigned counter, record_bytes, period;
	} rows[] = {{"penryn", 0, 0x90, 201},
	            {"nehalem", 3, 0xb0, 201},
	            {"haswell", 0, 0xc0, 201},
	            {"lunarlake", 1, 32, 201},
	            {"lunarlake", 0, 32, 200}};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		boot_with_buffer(rows[i].profile, 0x8000, 0x8000);
		start(rows[i].counter, INSTRUCTIONS, 200, 0);
		guest_nops(20 * rows[i].period);
		expect_eq(WRITTEN, 19 * rows[i].record_bytes, "row %zu", i);
		guest_nops(1);
		expect_eq(WRITTEN, 20 * rows[i].record_bytes, "row %zu", i);
	}
}

Test(sim_pebs, adaptive_groups_follow_each_other_and_need_their_bit)
{
	boot_with_buffer("lunarlake", 0x8000, 0x8000);
	guest_wrmsr(MSR_DATA_CFG, 0x040100001f);
	guest_wrmsr(MSR_LOAD_LATENCY, 3);
	start(2, ADAPTIVE | 0x01cd, 2, 0);
	while (!WRITTEN)
		load_from_memory(1);
	expect_eq(WRITTEN, 32 + 32 + 144 + 256 + 2 * 24 + 16 + 8);
	expect_eq(RECORD(0), WRITTEN << 48 | 300ULL << 32 | 0x0100001f);
	expect_eq(RECORD(0x20), DATA);
	expect_eq(RECORD(0x28), 0x11);
	expect_eq(RECORD(0x30), 300ULL << 32 | 305);
	expect_eq(RECORD(0x58), 2, "RCX");
	expect_eq(RECORD(WRITTEN - 24), BIT(2), "the counters in the snapshot");
	expect_eq(RECORD(WRITTEN - 8), 1, "the counter before its reload");

	boot_with_buffer("sapphirerapids", 0x8000, 0x8000);
	guest_wrmsr(MSR_DATA_CFG, 3);
	start(1, LOADS, 2, 0);
	load_from_memory(3);
	expect_eq(RECORD(0), 32ULL << 48);
}

Test(sim_pebs, load_latency_needs_its_enable_bit_and_a_slow_load)
{
	static const struct {
		uint64_t enable, threshold;
		bool records;
	} rows[] = {{BIT(32), 299, true}, {BIT(32), 300, false}, {0, 3, false}};

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		boot_with_buffer("nehalem", 0x8000, 0x8000);
		guest_wrmsr(MSR_LOAD_LATENCY, rows[i].threshold);
		start(0, 0x100b, 4, rows[i].enable);
		load_from_memory(100);
		expect_eq(RECORD(0xa0), rows[i].records ? 0xa : 0, "row %zu", i);
		expect_eq(RECORD(0xa8), rows[i].records ? 300 : 0, "row %zu", i);
	}
}

Test(sim_pebs, an_architectural_record_goes_to_physical_memory)
{
	boot("pantherlake");
	expect_eq(cpu_write_msr(guest.cpu, MSR_DS_AREA, 0), MSR_FAULT);
	guest_wrmsr(MSR_FIXED_CONTROL, BIT(32)); /* the adaptive bit */
	guest_wrmsr(MSR_PEBS_BASE, BUFFER);
	guest_wrmsr(MSR_PEBS_INDEX, 0x1100000000);
	guest_wrmsr(MSR_CFG_C, 0xe0000000fffe7960);
	guest_wrmsr(MSR_PMC, -2);
	guest_wrmsr(MSR_SELECT, COUNTS | LOADS);
	guest_wrmsr(MSR_CONTROL, 1);
	load_from_memory(2);
	expect_eq(guest_rdmsr(MSR_PEBS_INDEX), 0x1100000120);
	expect_eq(guest_rdmsr(MSR_STATUS), BIT(54));
	expect_eq(guest_rdmsr(MSR_PMC), BIT(48) - 100000);
	expect_eq(RECORD(0), 0xe000000040000120);
	expect_eq(RECORD(0x10), GUEST_CODE);
	expect_eq(RECORD(0x40), DATA);
	expect_eq(RECORD(0x98), 2, "RCX");
}

Test(sim_pebs, undefined_programming_is_a_violation)
{
	boot_with_buffer("sapphirerapids", 0x8000, 0x8000);
	start(1, LOADS, 10, 0);
	guest_wrmsr(MSR_PMC + 1, -5);
	expect_eq(machine.violations, 1, "a running counter was written");
	guest_wrmsr(MSR_DATA_CFG, 1);
	expect_eq(machine.violations, 2, "the groups changed");
	guest.memory[0x2000 / sizeof(uint64_t)] &= ~BIT(6);
	load_from_memory(6);
	expect_eq(machine.violations, 3, "the area is not dirty");

	boot_with_buffer("sapphirerapids", 0x8000, 0x8000);
	start(0, INSTRUCTIONS, 1000, 0);
	expect_eq(machine.violations, 1, "instructions on counter 0");
}
