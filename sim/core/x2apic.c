/* The APIC's two modes: which way a register may be reached in each, and firmware's lock. */
#include "sim/core/core.h"

#define MSR_APIC_BASE 0x1b
#define MSR_XAPIC_DISABLE_STATUS 0xbd
#define MSR_ARCH_CAPABILITIES 0x10a
#define MSR_X2APIC 0x800
#define X2APIC_MSRS 0x100

#define BASE_X2APIC BIT(10)
#define LEGACY_XAPIC_DISABLED BIT(0)
#define HAS_XAPIC_DISABLE_STATUS BIT(21)
#define XAPIC_BROADCAST 0xff

static bool in_x2apic_mode(const struct cpu *cpu)
{
	return machine.emulator->x2apic(cpu->index, false);
}

void x2apic_reset(const struct cpu *cpu)
{
	if (machine.options.x2apic_locked ||
	    machine.cpus[machine.cpu_count - 1].id.apic_id >= XAPIC_BROADCAST)
		machine.emulator->x2apic(cpu->index, true);
}

static bool is_x2apic_register(const struct cpu *cpu, uint32_t msr)
{
	return msr - MSR_X2APIC < X2APIC_MSRS && in_x2apic_mode(cpu);
}

static unsigned offset_of(uint32_t msr)
{
	return (msr - MSR_X2APIC) << 4;
}

enum msr_result x2apic_read_msr(struct cpu *cpu, uint32_t msr, uint64_t *value)
{
	const bool locked = machine.options.x2apic_locked;
	uint32_t content;

	if (locked && msr == MSR_ARCH_CAPABILITIES)
		*value = HAS_XAPIC_DISABLE_STATUS;
	else if (locked && msr == MSR_XAPIC_DISABLE_STATUS)
		*value = LEGACY_XAPIC_DISABLED;
	else if (is_x2apic_register(cpu, msr) && apic_read(cpu, offset_of(msr), &content))
		*value = content;
	else
		return MSR_UNCLAIMED;
	return MSR_DONE;
}

enum msr_result x2apic_write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	uint32_t content;

	if (msr == MSR_APIC_BASE && machine.options.x2apic_locked && !(value & BASE_X2APIC))
		return MSR_FAULT;
	if (!is_x2apic_register(cpu, msr) || !apic_read(cpu, offset_of(msr), &content))
		return MSR_UNCLAIMED;
	/* Unlike a store, WRMSR faults on a reserved bit and on a register that is read-only. */
	if (value & ~(LVT_BITS | LVT_PENDING) || !apic_write(cpu, offset_of(msr), value))
		return MSR_FAULT;
	return MSR_DONE;
}

/* Firmware that never enters long mode was not written for a machine that starts in x2APIC mode. */
static bool is_page_gone(const struct cpu *cpu, unsigned offset)
{
	if (!cpu_instructions(cpu) || !in_x2apic_mode(cpu))
		return false;
	violation(cpu, "apic-mode", "APIC register %#x was reached through memory in x2APIC mode",
	          offset);
	return true;
}

bool cpu_read_apic(struct cpu *cpu, unsigned offset, uint32_t *value)
{
	*value = UINT32_MAX;
	return is_page_gone(cpu, offset) || apic_read(cpu, offset, value);
}

bool cpu_write_apic(struct cpu *cpu, unsigned offset, uint32_t value)
{
	if (is_page_gone(cpu, offset))
		return true;
	cpu_exit(cpu);
	return apic_write(cpu, offset, value);
}
