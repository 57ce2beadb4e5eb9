/* Hands each register access to the unit that claims it. */
#include "sim/core/core.h"

#define MSR_EFER 0xc0000080
#define MSR_TSC_AUX 0xc0000103

struct range {
	uint32_t first, last;
};

/* An MSR outside these does not exist on any CPU. */
static const struct range architectural[] = {
        {0x00000000, 0x00002fff},
        {0xc0000000, 0xc0002fff},
        {0xc0010000, 0xc0011fff},
};

/* Where some CPU keeps PMU registers. QEMU would ignore writes to these, and read zeros. */
static const struct range monitoring[] = {
        {0x034, 0x034},                           /* SMI count */
        {0x040, 0x047},                           /* Core 2 and Atom LBR */
        {0x060, 0x067},           {0x0c1, 0x0cc}, /* counters */
        {0x0e7, 0x0e8},                           /* MPERF, APERF */
        {0x10f, 0x10f},                           /* TSX_FORCE_ABORT */
        {0x186, 0x197},                           /* event selects */
        {0x1a6, 0x1a7},                           /* offcore response */
        {0x1c8, 0x1c9},                           /* LBR select and top */
        {0x1d9, 0x1de},                           /* DEBUGCTL, last branch and exception */
        {0x300, 0x3f7},           /* fixed counters, global control, client uncore, PEBS */
        {0x4c1, 0x4cf},           /* full-width counters */
        {0x600, 0x600},           /* debug store */
        {0x680, 0x6df},           /* LBR */
        {0x700, 0x7ff},           /* CBo */
        {0xb60, 0xbff},           /* CHA */
        {0xdc0, 0x10ff},          /* LBR information, CHA */
        {0x1200, 0x16ff},         /* architectural LBR */
        {0x1900, 0x19ff},         /* perfmon v6 */
        {0x2000, 0x2fff},         /* uncore */
        {0xc00000e9, 0xc00000e9}, /* IRPerf */
        {0xc000010e, 0xc000010f}, /* branch records */
        {0xc0000300, 0xc0000303}, /* PerfMonV2 */
        {0xc0010000, 0xc0010007}, /* legacy counters */
        {0xc0010200, 0xc001027f}, /* core, L3 and fabric counters */
        {0xc0010300, 0xc001037f}, /* branch records */
        {0xc0010800, 0xc00109ff}, /* UMC */
        {0xc0011030, 0xc001103f}, /* IBS */
};

bool pci_port_is_extended;

static bool within(uint32_t msr, const struct range *ranges, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (msr >= ranges[i].first && msr <= ranges[i].last)
			return true;
	return false;
}

static enum msr_result unclaimed(uint32_t msr)
{
	if (within(msr, monitoring, G_N_ELEMENTS(monitoring)) ||
	    !within(msr, architectural, G_N_ELEMENTS(architectural)))
		return MSR_FAULT;
	return MSR_UNCLAIMED;
}

static enum msr_result read_msr(struct cpu *cpu, uint32_t msr, uint64_t *value)
{
	enum msr_result result = x2apic_read_msr(cpu, msr, value);

	for_each_bit(i, cpu->units)
		if (result == MSR_UNCLAIMED && units[i]->read_msr)
			result = units[i]->read_msr(cpu, cpu->states[i], msr, value);
	return result == MSR_UNCLAIMED ? unclaimed(msr) : result;
}

static enum msr_result write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	enum msr_result result = x2apic_write_msr(cpu, msr, value);

	for_each_bit(i, cpu->units)
		if (result == MSR_UNCLAIMED && units[i]->write_msr)
			result = units[i]->write_msr(cpu, cpu->states[i], msr, value);
	return result == MSR_UNCLAIMED ? unclaimed(msr) : result;
}

uint64_t peek_msr(struct cpu *cpu, uint32_t msr)
{
	uint64_t value;

	return read_msr(cpu, msr, &value) == MSR_DONE ? value : 0;
}

bool poke_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	return write_msr(cpu, msr, value) == MSR_DONE;
}

/* A hypervisor lets its guest have the registers of SYSCALL and of the segments, and no others. */
static void charge_access(struct cpu *cpu, uint32_t msr)
{
	stats_msr_access(cpu);
	if (msr < MSR_EFER || msr > MSR_TSC_AUX)
		cpu_exit(cpu);
}

enum msr_result cpu_read_msr(struct cpu *cpu, uint32_t msr, uint64_t *value)
{
	charge_access(cpu, msr);
	return read_msr(cpu, msr, value);
}

enum msr_result cpu_write_msr(struct cpu *cpu, uint32_t msr, uint64_t value)
{
	charge_access(cpu, msr);
	return write_msr(cpu, msr, value);
}

enum msr_result cpu_xsaves(struct cpu *cpu, const struct xsaves *operands)
{
	for_each_bit(i, cpu->units)
		if (units[i]->xsaves)
			return units[i]->xsaves(cpu, cpu->states[i], operands) ? MSR_DONE
			                                                       : MSR_FAULT;
	return MSR_UNCLAIMED;
}

bool cpu_read_pmc(struct cpu *cpu, uint32_t index, uint64_t *value)
{
	enum msr_result result = MSR_UNCLAIMED;

	for_each_bit(i, cpu->units)
		if (result == MSR_UNCLAIMED && units[i]->read_pmc)
			result = units[i]->read_pmc(cpu, cpu->states[i], index, value);
	return result == MSR_DONE;
}

static uint32_t pci_dword(uint32_t address, bool by_port)
{
	return address & ~(by_port && !pci_port_is_extended ? 0xf03U : 3U);
}

static uint64_t pci_bytes(uint32_t address, unsigned size)
{
	return low_bits(8 * size) << 8 * (address & 3);
}

static bool read_pci_dword(uint32_t address, uint32_t *value)
{
	for_each_cpu(cpu)
		for_each_bit(i, cpu->units)
			if (units[i]->read_pci &&
			    units[i]->read_pci(cpu, cpu->states[i], address, value))
				return true;
	return false;
}

bool machine_read_pci(uint32_t address, unsigned size, bool by_port, uint32_t *value)
{
	if (!read_pci_dword(pci_dword(address, by_port), value))
		return false;
	*value = field_get(*value, pci_bytes(address, size));
	return true;
}

bool machine_write_pci(uint32_t address, unsigned size, bool by_port, uint32_t value)
{
	const uint32_t dword = pci_dword(address, by_port);
	uint32_t whole;

	if (!read_pci_dword(dword, &whole))
		return false;
	whole = field_replace(whole, pci_bytes(address, size), value);
	for_each_cpu(cpu)
		for_each_bit(i, cpu->units)
			if (units[i]->write_pci &&
			    units[i]->write_pci(cpu, cpu->states[i], dword, whole))
				return true;
	return true;
}
