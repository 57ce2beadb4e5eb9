#include "arch/x86/cpu/machine_check.h"

#include "arch/x86/cpu/cpu.h"

#define CPUID_MCA BIT(14) /* leaf 1, EDX */
#define IA32_MCG_CAP 0x179
#define IA32_MC_STATUS(bank) (0x401 + 4 * (bank))
#define IA32_MC_ADDR(bank) (0x402 + 4 * (bank))
#define IA32_MC_MISC(bank) (0x403 + 4 * (bank))
#define STATUS_VAL BIT(63)
#define STATUS_MISCV BIT(59)
#define STATUS_ADDRV BIT(58)
#define LEGACY_BANKS 32 /* all that these addresses have room for */
#define MAX_COLLECTED 16

static struct machine_check_bank collected[MAX_COLLECTED];
static unsigned count;

void machine_check_collect(void)
{
	const unsigned banks = cpuid(1, 0).edx & CPUID_MCA ? bits(rdmsr(IA32_MCG_CAP), 7, 0) : 0;

	for (unsigned bank = 0; bank < min_u64(banks, LEGACY_BANKS); bank++) {
		const uint64_t status = rdmsr(IA32_MC_STATUS(bank));

		if (!(status & STATUS_VAL))
			continue;
		const unsigned index = __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);

		if (index < MAX_COLLECTED)
			collected[index] = (struct machine_check_bank){
			        .cpu = this_cpu_number(),
			        .number = bank,
			        .status = status,
			        .address = status & STATUS_ADDRV ? rdmsr(IA32_MC_ADDR(bank)) : 0,
			        .misc = status & STATUS_MISCV ? rdmsr(IA32_MC_MISC(bank)) : 0,
			};
	}
}

const struct machine_check_bank *machine_check_bank(unsigned index)
{
	return index < min_u64(ONCE(count), MAX_COLLECTED) ? &collected[index] : NULL;
}
