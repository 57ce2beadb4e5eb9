#include "tests/checks/ibs/shot.h"

#include "arch/x86/smp/apic.h"

const struct raw_engine raw_op = {
        .name = "IbsOp",
        .needs = has_ibs_op,
        .control_msr = MSR_IBS_OP_CTL,
        .control2_msr = MSR_IBS_OP_CTL2,
        .enable = IBS_OP_ENABLE,
        .valid = IBS_OP_VALID,
        .max_count = IBS_OP_MAX_COUNT | IBS_OP_MAX_COUNT_HIGH,
};

const struct raw_engine raw_fetch = {
        .name = "IbsFetch",
        .needs = has_ibs_fetch,
        .control_msr = MSR_IBS_FETCH_CTL,
        .control2_msr = MSR_IBS_FETCH_CTL2,
        .enable = IBS_FETCH_ENABLE,
        .valid = IBS_FETCH_VALID,
        .max_count = IBS_FETCH_MAX_COUNT,
};

struct sample_register {
	uint32_t msr;
	uint32_t needs;
};

static const struct sample_register op_registers[IBS_OP_REGISTERS] = {
        [IBS_OP_REG_CTL] = {MSR_IBS_OP_CTL},
        [IBS_OP_REG_RIP] = {MSR_IBS_OP_RIP},
        [IBS_OP_REG_DATA] = {MSR_IBS_OP_DATA},
        [IBS_OP_REG_DATA2] = {MSR_IBS_OP_DATA2},
        [IBS_OP_REG_DATA3] = {MSR_IBS_OP_DATA3},
        [IBS_OP_REG_LINEAR] = {MSR_IBS_OP_LINEAR},
        [IBS_OP_REG_PHYSICAL] = {MSR_IBS_OP_PHYSICAL},
        [IBS_OP_REG_TARGET] = {MSR_IBS_OP_TARGET, IBS_CAP_BRANCH_TARGET},
        [IBS_OP_REG_DATA4] = {MSR_IBS_OP_DATA4, IBS_CAP_DATA4},
};

static const struct sample_register fetch_registers[IBS_OP_REGISTERS] = {
        [IBS_FETCH_REG_CTL] = {MSR_IBS_FETCH_CTL},
        [IBS_FETCH_REG_LINEAR] = {MSR_IBS_FETCH_LINEAR},
        [IBS_FETCH_REG_PHYSICAL] = {MSR_IBS_FETCH_PHYSICAL},
        [IBS_FETCH_REG_EXTENDED] = {MSR_IBS_FETCH_EXTENDED, IBS_CAP_FETCH_EXTENDED},
};

void mask_ibs_interrupt(void)
{
	apic_write(ibs_lvt(), APIC_NMI | APIC_MASKED);
}

uint64_t control_word(const struct arming *arming)
{
	const uint64_t bits = arming->control | (arming->leave_off ? 0 : arming->engine->enable);

	if (arming->engine == &raw_op)
		return bits | ibs_op_period_field(arming->period) |
		       FIELD_PUT(IBS_OP_COUNT, arming->start);
	return bits | ibs_fetch_period_field(arming->period) |
	       FIELD_PUT(IBS_FETCH_COUNT, arming->start / IBS_PERIOD_STEP);
}

void arm(const struct arming *arming)
{
	const uint64_t control = control_word(arming);

	if ((ibs_caps.quirks & IBS_ERRATUM_718) && arming->engine == &raw_op)
		wrmsr(MSR_IBS_OP_DATA3, 0);
	if (ibs_has(IBS_CAP_CTL2))
		wrmsr(arming->engine->control2_msr, arming->control2 | IBS_OP2_DISABLE);
	wrmsr(arming->engine->control_msr, control);
	if (ibs_has(IBS_CAP_CTL2))
		wrmsr(arming->engine->control2_msr, arming->control2);
}

uint32_t sample_msr(const struct raw_engine *engine, unsigned index)
{
	const struct sample_register *row =
	        &(engine == &raw_op ? op_registers : fetch_registers)[index];

	return ibs_has(row->needs) ? row->msr : 0;
}

bool read_sample(const struct raw_engine *engine, struct raw_sample *sample)
{
	for (unsigned i = 0; i < IBS_OP_REGISTERS; i++)
		sample->regs[i] = sample_msr(engine, i) ? rdmsr(sample_msr(engine, i)) : 0;
	return sample->regs[SAMPLE_CONTROL] & engine->valid;
}

bool disarm(const struct raw_engine *engine, struct raw_sample *sample)
{
	const bool sampled = read_sample(engine, sample);

	if (ibs_caps.quirks & IBS_ERRATUM_420)
		wrmsr(engine->control_msr, sample->regs[SAMPLE_CONTROL] & engine->enable);
	wrmsr(engine->control_msr, 0);
	return sampled;
}

uint64_t count_ops_if_possible(void)
{
	return ibs_has(IBS_CAP_COUNT_OPS) ? IBS_OP_COUNT_OPS : 0;
}

const char *has_ibs(void)
{
	return has_ibs_fetch() ? has_ibs_op() : NULL;
}

const char *has_both_engines(void)
{
	return has_ibs_op() ?: has_ibs_fetch();
}

void on_each_engine(void (*function)(const struct raw_engine *engine))
{
	if (!raw_op.needs())
		function(&raw_op);
	if (!raw_fetch.needs())
		function(&raw_fetch);
}
