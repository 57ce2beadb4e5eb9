/* Registers beside the PMU that its drivers read: microcode, clock rates, SMIs, configuration. */
#include "sim/core/core.h"
#include "sim/machine/leaves.h"
#include "sim/units/pebs_models.h"

#define MSR_SMI_COUNT 0x34
#define MSR_MICROCODE 0x8b
#define MSR_MPERF 0xe7
#define MSR_APERF 0xe8
#define MSR_MISC_ENABLE 0x1a0
#define MSR_POWER_CTL 0x1fc
#define MSR_IRPERF 0xc00000e9
#define MSR_HWCR 0xc0010015
#define MSR_NB_CFG 0xc001001f
#define MSR_NODE_ID 0xc001100c
#define MSR_DE_CFG 0xc0011029

/* Perfmon is there; branch trace store is not. */
#define MISC_ENABLE_FIXED (BIT(7) | BIT(11))
#define MISC_ENABLE_NO_PEBS BIT(12)
#define POWER_CTL_C1E BIT(1) /* firmware leaves it on */
#define HWCR_TSC_AT_P0 BIT(24)
#define HWCR_IRPERF BIT(30)
#define NB_CFG_EXTENDED_PORT BIT(46)
#define SMIS_TO_THE_WRAP 10
#define MICROCODE_REVISION 0x51ULL

struct platform {
	uint32_t smis;
	uint64_t mperf_base, aperf_base, misc_enable, hwcr, de_cfg;
	uint64_t power_ctl_changes;
	uint64_t irperf, irperf_since;
};

static bool has_aperf(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 6, 0).ecx & LEAF6_ECX_APERF;
}

static bool has_irperf(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 0x80000008, 0).ebx & EXT8_EBX_IRPERF;
}

FAULT(irperf_always, .name = "pmc-irperf-always",
      .about = "IRPerfCount counts although HWCR does not enable it", .profile = "zen4",
      .applies = has_irperf);
FAULT(stuck_mperf, .name = "msr-stuck-mperf", .about = "MPERF ignores writes", .profile = "skylake",
      .applies = has_aperf);

static void update_irperf(const struct cpu *cpu, struct platform *platform)
{
	if (platform->hwcr & HWCR_IRPERF || planted(&irperf_always))
		platform->irperf += cpu_instructions(cpu) - platform->irperf_since;
	platform->irperf_since = cpu_instructions(cpu);
}

static enum msr_result answer(uint64_t *value, uint64_t content, bool exists)
{
	*value = content;
	return exists ? MSR_DONE : MSR_FAULT;
}

static enum msr_result read_intel(struct cpu *cpu, struct platform *platform, uint32_t msr,
                                  uint64_t *value)
{
	switch (msr) {
	case MSR_SMI_COUNT: /* from Nehalem, which brought leaf 0xB */
		return answer(value, platform->smis, cpu_leaf(cpu, 0xb, 0).ebx);
	case MSR_MICROCODE:
		return answer(value, MICROCODE_REVISION << 32, true);
	case MSR_MISC_ENABLE:
		return answer(value,
		              platform->misc_enable | MISC_ENABLE_FIXED |
		                      (has_ds_pebs(cpu) ? 0 : MISC_ENABLE_NO_PEBS),
		              true);
	case MSR_POWER_CTL: /* from Nehalem too */
		return answer(value, platform->power_ctl_changes ^ POWER_CTL_C1E,
		              cpu_leaf(cpu, 0xb, 0).ebx);
	default:
		return msr >= MSR_HWCR ? MSR_FAULT : MSR_UNCLAIMED;
	}
}

static enum msr_result read_amd(struct cpu *cpu, struct platform *platform, uint32_t msr,
                                uint64_t *value)
{
	switch (msr) {
	case MSR_MICROCODE:
		return answer(value, MICROCODE_REVISION, true);
	case MSR_IRPERF:
		update_irperf(cpu, platform);
		return answer(value, platform->irperf, has_irperf(cpu));
	case MSR_HWCR:
		return answer(value, platform->hwcr | HWCR_TSC_AT_P0, true);
	case MSR_NB_CFG:
		return answer(value, pci_port_is_extended ? NB_CFG_EXTENDED_PORT : 0, true);
	case MSR_NODE_ID:
		return answer(value, cpu->id.node,
		              cpu_leaf(cpu, 0x80000001, 0).ecx & EXT1_ECX_NODE_ID);
	case MSR_DE_CFG:
		return answer(value, platform->de_cfg, true);
	default:
		return MSR_UNCLAIMED;
	}
}

static enum msr_result read_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t *value)
{
	struct platform *platform = state;

	if (msr == MSR_MPERF)
		return answer(value, cpu_reference_cycles(cpu) - platform->mperf_base,
		              has_aperf(cpu));
	if (msr == MSR_APERF)
		return answer(value, cpu_cycles(cpu) - platform->aperf_base, has_aperf(cpu));
	return (cpu->id.vendor == VENDOR_INTEL ? read_intel : read_amd)(cpu, platform, msr, value);
}

static enum msr_result write_msr(struct cpu *cpu, void *state, uint32_t msr, uint64_t value)
{
	struct platform *platform = state;
	uint64_t old;
	const enum msr_result result = read_msr(cpu, state, msr, &old);

	if (result != MSR_DONE)
		return result;
	if (planted(&stuck_mperf) && msr == MSR_MPERF)
		return MSR_DONE;
	switch (msr) {
	case MSR_MPERF:
		platform->mperf_base += old - value;
		break;
	case MSR_APERF:
		platform->aperf_base += old - value;
		break;
	case MSR_MISC_ENABLE:
		platform->misc_enable = value;
		break;
	case MSR_POWER_CTL:
		platform->power_ctl_changes = value ^ POWER_CTL_C1E;
		break;
	case MSR_IRPERF:
		platform->irperf = value;
		break;
	case MSR_HWCR:
		update_irperf(cpu, platform);
		platform->hwcr = value;
		break;
	case MSR_NB_CFG:
		pci_port_is_extended = value & NB_CFG_EXTENDED_PORT;
		break;
	case MSR_DE_CFG:
		platform->de_cfg = value;
		break;
	case MSR_MICROCODE:
		break;
	default:
		return MSR_FAULT;
	}
	return MSR_DONE;
}

static void count_smi(struct cpu *cpu G_GNUC_UNUSED, void *state, unsigned vector)
{
	struct platform *platform = state;

	platform->smis += vector == VECTOR_SMI;
}

/* Firmware has had SMIs of its own, so the count is soon to wrap. */
static void reset(struct cpu *cpu G_GNUC_UNUSED, void *state)
{
	struct platform *platform = state;

	if (machine.options.disturbances[DISTURB_SMI].period)
		platform->smis = UINT32_MAX - SMIS_TO_THE_WRAP;
}

UNIT(platform_unit, .name = "platform", .reset = reset, .state_size = sizeof(struct platform),
     .read_msr = read_msr, .write_msr = write_msr, .interrupt = count_smi);
