/* DEBUGCTL. The core counters and the branch records act on its bits. */
#include "sim/core/core.h"
#include "sim/machine/leaves.h"
#include "sim/units/branch_log.h"

#define MSR_DEBUGCTL 0x1d9

#define UNCORE_PMI BIT(13)
#define RTM_DEBUG BIT(15)
#define AMD_BITS BITS(5, 0)
#define INTEL_BITS (BITS(1, 0) | BITS(14, 6))

FAULT(no_record_bit, .name = "lbr-no-enable", .about = "Bit 0 of DEBUGCTL stays 0",
      .profile = "skylake", .applies = has_model_lbr);

static uint64_t writable_bits(const struct cpu *cpu)
{
	if (cpu->id.vendor == VENDOR_AMD)
		return AMD_BITS | (cpu_leaf(cpu, 0x80000022, 0).eax & EXT22_EAX_FREEZE
		                           ? DEBUG_CONTROL_FREEZE_RECORDS
		                           : 0);
	return INTEL_BITS | (cpu_leaf(cpu, 7, 0).ebx & LEAF7_EBX_RTM ? RTM_DEBUG : 0);
}

static enum msr_result read_msr(struct cpu *cpu, void *state G_GNUC_UNUSED, uint32_t msr,
                                uint64_t *value)
{
	if (msr != MSR_DEBUGCTL)
		return MSR_UNCLAIMED;
	*value = cpu->debugctl;
	return MSR_DONE;
}

static enum msr_result write_msr(struct cpu *cpu, void *state G_GNUC_UNUSED, uint32_t msr,
                                 uint64_t value)
{
	if (msr != MSR_DEBUGCTL)
		return MSR_UNCLAIMED;
	if (value & ~writable_bits(cpu))
		return MSR_FAULT;
	if (planted(&no_record_bit))
		value &= ~DEBUG_CONTROL_RECORD;
	/* Architectural LBR has its own enable, and this one reads 0. */
	cpu->debugctl = cpu_leaf(cpu, 7, 0).edx & LEAF7_EDX_ARCH_LBR ? value & ~DEBUG_CONTROL_RECORD
	                                                             : value;
	NOTIFY(cpu, cpu->units, debugctl);
	return MSR_DONE;
}

/* Firmware has left a bit set that belongs to neither the counters nor the branch records. */
static void reset(struct cpu *cpu, void *state G_GNUC_UNUSED)
{
	if (machine.options.noisy && cpu->id.vendor == VENDOR_INTEL)
		cpu->debugctl |= UNCORE_PMI;
}

UNIT(debugctl_unit, .name = "DEBUGCTL", .reset = reset, .read_msr = read_msr,
     .write_msr = write_msr);
