#include "sim/units/intel_models.h"

#include <string.h>

#include "sim/machine/leaves.h"

#define ARCHITECTURAL_LBR 0x3f
#define GRACEMONT 0x20000001
#define CRESTMONT 0x20000002
#define FIRST_8_WIDE_CORE 3 /* Lion Cove and Skymont, by their native model */
#define SRF7 (BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES))

static const struct intel_model models[] = {
        /* Merom; Penryn; Bonnell */
        {.models = "\x0f", .lbr_format = 0, .narrow_writes = true, .no_offcore = true},
        {.models = "\x16\x17\x1d", .lbr_format = 2, .narrow_writes = true, .no_offcore = true},
        {.models = "\x1c\x26\x27\x35\x36",
         .lbr_format = 1,
         .narrow_writes = true,
         .no_offcore = true},
        /* Silvermont */
        {.models = "\x37\x4a\x4c\x4d\x5a", .lbr_format = 1, .far_overcount = SRF7},
        /* Nehalem; Westmere */
        {.models = "\x1a\x1e\x1f\x2e",
         .lbr_format = 3,
         .narrow_writes = true,
         .minimum_period = 32},
        {.models = "\x25\x2c\x2f", .lbr_format = 3, .narrow_writes = true},
        /* Sandy Bridge and Ivy Bridge; Knights Landing */
        {.models = "\x2a\x2d\x3a\x3e", .lbr_format = 3, .smt_leak = true},
        {.models = "\x57\x85", .lbr_format = 3},
        /* Haswell */
        {.models = "\x3c\x3f\x45\x46",
         .lbr_format = 4,
         .minimum_period = 32,
         .minimum_precise_period = 101,
         .smt_leak = true,
         .refires_on_unmask = true,
         .placement = PLACE_HASWELL},
        /* Broadwell */
        {.models = "\x3d\x47\x4f\x56",
         .lbr_format = 4,
         .minimum_precise_period = 128,
         .precise_period_in_64s = true},
        /* Skylake to Comet Lake; Ice Lake to Rocket Lake */
        {.models = "\x4e\x5e\x55\x8e\x9e\xa5\xa6", .lbr_format = 5, .placement = PLACE_HASWELL},
        {.models = "\x6a\x6c\x7d\x7e\x8c\x8d\xa7", .lbr_format = 5, .width = 5},
        /* Goldmont */
        {.models = "\x5c\x5f", .lbr_format = 6, .width = 3, .far_overcount = SRF7},
        /* Goldmont Plus; Tremont */
        {.models = "\x7a", .lbr_format = 7, .width = 3, .far_overcount = SRF7},
        {.models = "\x86\x96\x9c", .lbr_format = 7, .far_overcount = SRF7},
        /* Golden Cove */
        {.models = "\x8f\xcf\x97\x9a\xb7\xba\xbf", .width = 6, .placement = PLACE_GOLDEN_COVE},
        /* Redwood Cove */
        {.models = "\xaa\xac\xad\xae\xb5", .width = 6},
        /* Sierra Forest; Clearwater Forest */
        {.models = "\xaf", .far_overcount = SRF7},
        {.models = "\xdd", .far_overcount = BIT(EVENT_INSTRUCTIONS)},
};

const struct intel_model *intel_model(const struct cpu *cpu)
{
	static const struct intel_model plain, small_core = {.far_overcount = SRF7};
	const uint32_t core_type = cpu_leaf(cpu, 0x1a, 0).eax;

	if (cpu->id.vendor != VENDOR_INTEL || cpu->id.family != 6)
		return &plain;
	if (core_type == GRACEMONT || core_type == CRESTMONT)
		return &small_core;
	for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
		if (memchr(models[i].models, cpu->id.model, strlen(models[i].models)))
			return &models[i];
	return &plain;
}

unsigned intel_lbr_format(const struct cpu *cpu)
{
	return cpu_leaf(cpu, 7, 0).edx & LEAF7_EDX_ARCH_LBR
	               ? ARCHITECTURAL_LBR
	               : cpuid_msr(cpu->cpuid, MSR_CAPABILITIES, intel_model(cpu)->lbr_format) &
	                         BITS(5, 0);
}

unsigned intel_issue_width(const struct cpu *cpu)
{
	const unsigned width = intel_model(cpu)->width;

	if (field_get(cpu->id.core_kind, BITS(23, 0)) >= FIRST_8_WIDE_CORE)
		return 8;
	if (cpu->id.core_kind == GRACEMONT)
		return 5;
	if (cpu->id.core_kind == CRESTMONT)
		return 6;
	return width ? width : 4;
}

bool intel_hides_metrics(const struct cpu *cpu)
{
	static const char raptor_and_meteor_lake[] = "\xb7\xba\xbf\xaa\xac";

	return cpu->id.hybrid && strchr(raptor_and_meteor_lake, cpu->id.model);
}
