/* The switches of the hardware prefetchers. There are no prefetchers, so they only keep their bits.
 */
#include "sim/core/core.h"
#include "sim/machine/leaves.h"

#define MSR_MISC_FEATURE_CONTROL 0x1a4
#define MSR_AMD_PREFETCH_CONTROL 0xc0000108
#define INTEL_BITS (BITS(3, 0) | BIT(5))
#define AMD_BITS (BITS(3, 0) | BITS(9, 5))

FAULT(stuck, .name = "msr-stuck-prefetcher", .about = "One prefetcher's switch stays 0",
      .profile = "skylake");

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	const bool intel = cpu->id.vendor == VENDOR_INTEL;
	bool exists;

	if (msr == MSR_MISC_FEATURE_CONTROL) /* from Nehalem, which brought leaf 0xB */
		exists = intel && cpu_leaf(cpu, 0xb, 0).ebx;
	else if (msr == MSR_AMD_PREFETCH_CONTROL)
		exists = !intel && cpu_leaf(cpu, 0x80000021, 0).eax & EXT21_EAX_PREFETCH_CONTROL;
	else
		return MSR_UNCLAIMED;
	*value = *(const uint64_t *)state;
	return exists ? MSR_DONE : MSR_FAULT;
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	uint64_t old;
	const enum msr_result result = read_msr(cpu, state, msr, &old);

	if (result != MSR_DONE)
		return result;
	if (value & ~(msr == MSR_MISC_FEATURE_CONTROL ? INTEL_BITS : AMD_BITS))
		return MSR_FAULT;
	if (planted(&stuck))
		value &= ~BIT(2);
	*(uint64_t *)state = value;
	return MSR_DONE;
}

UNIT(prefetch_control_unit, .name = "prefetch-control", .scope = SCOPE_CORE,
     .state_size = sizeof(uint64_t), .read_msr = read_msr, .write_msr = write_msr);
