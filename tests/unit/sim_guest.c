#include "tests/unit/sim_guest.h"

#include <inttypes.h>
#include <sanitizer/lsan_interface.h>
#include <string.h>

#include "sim/machine/profile.h"
#include "tests/unit/expect.h"

#define TOP_TABLE 0x1000
#define GIB_TABLE 0x2000
#define PRESENT_AND_WRITABLE BITS(1, 0)
#define DIRTY BIT(6)
#define LARGE BIT(7)

struct guest guest;
static int64_t countdowns[MAX_CPUS];

static int64_t *countdown(unsigned cpu)
{
	return &countdowns[cpu];
}

static uint64_t cr3(void)
{
	return TOP_TABLE;
}

static void registers(struct registers *values)
{
	*values = guest.registers;
}

static void map_memory(void)
{
	guest.memory[TOP_TABLE / sizeof(uint64_t)] = GIB_TABLE | PRESENT_AND_WRITABLE;
	for (uint64_t gib = 0; gib < 512; gib++)
		guest.memory[GIB_TABLE / sizeof(uint64_t) + gib] =
		        gib << 30 | LARGE | DIRTY | PRESENT_AND_WRITABLE;
}

static void physical(uint64_t address, void *data, unsigned size, bool write)
{
	char *memory = (char *)guest.memory;

	cr_assert(address + size <= sizeof(guest.memory), "no memory at %#" PRIx64, address);
	memcpy(write ? memory + address : data, write ? data : memory + address, size);
}

static bool x2apic(unsigned cpu G_GNUC_UNUSED, bool enter)
{
	return guest.x2apic |= enter;
}

static uint64_t low_memory(void)
{
	return machine.sockets * GUEST_NODE_BYTES;
}

static void deliver(unsigned cpu, uint32_t lvt G_GNUC_UNUSED)
{
	guest.interrupts++;
	guest.interrupted_after = cpu_instructions(&machine.cpus[cpu]);
}

static void skip_time(uint64_t nanoseconds)
{
	guest.skipped += nanoseconds;
}

static void trace_accesses(void)
{
}

void guest_start(GPtrArray *description, struct options options)
{
	static const struct emulator emulator = {countdown, cr3,       registers,
	                                         physical,  x2apic,    low_memory,
	                                         deliver,   skip_time, trace_accesses};

	cr_assert(description_subset(description, 0, NULL));
	machine_describe(description);
	machine.options = options;
	machine.options.name = "test";
	machine.options.node_bytes = GUEST_NODE_BYTES;
	memset(&guest, 0, sizeof(guest));
	guest.cpu = machine.cpus;
	map_memory();
	__lsan_disable(); /* a machine lasts as long as its process */
	machine_start(&emulator);
	__lsan_enable();
}

void guest_boot(const char *profile, struct options options)
{
	GPtrArray *description = profile_describe(profile_find(profile));

	__lsan_ignore_object(description);
	guest_start(description, options);
}

static void start_instruction(void)
{
	const uint32_t tag = instruction_tag((const uint8_t[]){0x90}, 1, 0);

	while (--countdowns[guest.cpu->index] < 0 && cpu_boundary(guest.cpu, GUEST_CODE, tag))
		cpu_abandon(guest.cpu);
}

void guest_nops(uint64_t count)
{
	while (count--)
		start_instruction();
}

void guest_access(enum access_kind kind, uint64_t address)
{
	start_instruction();
	cpu_access(guest.cpu, kind, address, sizeof(uint64_t));
}

uint64_t guest_rdmsr(uint32_t msr)
{
	uint64_t value;

	assert_eq(cpu_read_msr(guest.cpu, msr, &value), MSR_DONE, "RDMSR %#x", msr);
	return value;
}

void guest_wrmsr(uint32_t msr, uint64_t value)
{
	assert_eq(cpu_write_msr(guest.cpu, msr, value), MSR_DONE, "WRMSR %#x", msr);
}
