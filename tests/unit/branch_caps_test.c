#include "tests/unit/branch_cpus.h"
#include "tests/unit/expect.h"

Test(branch_caps, the_quirk_needs_format_4_and_no_tsx)
{
	struct test_cpu hle_only = HASWELL;

	hle_only.leaf7_ebx = TEST_HLE;
	cr_expect(caps_with_format(HASWELL, 0x32c4).from_quirk);
	cr_expect_not(caps_with_format(HASWELL_TSX, 0x32c4).from_quirk);
	cr_expect_not(caps_with_format(hle_only, 0x32c4).from_quirk);
	for (unsigned format = 1; format < LBR_FORMATS; format++)
		expect_eq(caps_with_format(HASWELL, format).from_quirk, format == 4);
}

Test(branch_caps, the_model_stands_in_for_an_unknown_format)
{
	cr_expect_not(caps_of(HASWELL).format_known);
	cr_expect(caps_with_format(HASWELL, 4).format_known);
	cr_expect(caps_of(HASWELL).from_quirk);
	cr_expect_not(caps_of(GOLDMONT).from_quirk);
	expect_eq(caps_of(GOLDMONT).format, 6);
}

Test(branch_caps, model_specific_registers)
{
	const struct branch_caps core2 = caps_of(CORE2), skylake = caps_of(SKYLAKE);

	expect_eq(core2.depth, 4);
	expect_eq(core2.from_msr, 0x40);
	expect_eq(core2.to_msr, 0x60);
	cr_expect_not(core2.info_msr || core2.ring_filter || core2.call_stack);
	expect_eq(skylake.depth, 32);
	expect_eq(skylake.from_msr, 0x680);
	expect_eq(skylake.to_msr, 0x6c0);
	expect_eq(skylake.info_msr, 0xdc0);
	cr_expect(skylake.call_stack);
}

#define FILTERS "ring-filter,type-filter,"

Test(branch_caps, each_model_specific_core)
{
	static const struct {
		unsigned model, depth, from_msr, format;
		const char *features;
		bool jump_filter_hits_calls;
	} cores[] = {
	        {0x17, 4, 0x40, 2, "freeze"},
	        {0x36, 8, 0x40, 1, "freeze"},
	        {0x37, 8, 0x40, 1, FILTERS "freeze", true},
	        {0x2c, 16, 0x680, 3, FILTERS "freeze,mispredict", true},
	        {0x3a, 16, 0x680, 3, FILTERS "freeze,mispredict"},
	        {0x57, 8, 0x680, 3, FILTERS "freeze,mispredict"},
	        {0x3c, 16, 0x680, 4, FILTERS "call-stack,freeze,mispredict,tsx-flags"},
	        {0x3d, 16, 0x680, 4, FILTERS "call-stack,freeze,mispredict,tsx-flags"},
	        {0x7e, 32, 0x680, 5, FILTERS "call-stack,freeze,mispredict,cycles,tsx-flags"},
	        {0x5c, 32, 0x680, 6, FILTERS "call-stack,freeze,mispredict,cycles"},
	        {0x96, 32, 0x680, 7, FILTERS "call-stack,freeze,mispredict,cycles"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		const unsigned model = cores[i].model;
		const struct branch_caps caps =
		        caps_of(INTEL(.signature = model >> 4 << 16 | 0x600 | (model & 15) << 4,
		                      .perfmon_version = 0x07300503, .leaf7_ebx = TEST_RTM));
		const struct name_list features = branch_feature_names(&caps);

		expect_eq(caps.depth, cores[i].depth, "model %#x", model);
		expect_eq(caps.from_msr, cores[i].from_msr, "model %#x", model);
		expect_eq(caps.format, cores[i].format, "model %#x", model);
		expect_eq(caps.info_msr, caps.format == 5 || caps.format == 7 ? 0xdc0 : 0,
		          "model %#x", model);
		expect_eq(caps.freeze, BRANCH_FREEZE_DISABLES, "model %#x", model);
		expect_eq(caps.jump_filter_hits_calls, cores[i].jump_filter_hits_calls, "model %#x",
		          model);
		expect_eq(caps.doubles_aborts, model == 0x3c, "model %#x", model);
		expect_text(features.text, cores[i].features);
	}
}

Test(branch_caps, each_architectural_feature_has_its_own_bit)
{
	static const char *const lists[] = {"ring-filter,freeze,mispredict",
	                                    "type-filter,freeze,cycles", "call-stack,freeze,type"};

	for (unsigned bit = 0; bit < ARRAY_SIZE(lists); bit++) {
		const struct branch_caps caps =
		        caps_of(INTEL(.signature = 0x806f8, .perfmon_version = 5,
		                      .arch_lbr = {0x10b, BIT(bit), BIT(bit)}));
		const struct name_list features = branch_feature_names(&caps);

		expect_text(features.text, lists[bit]);
		expect_eq(caps.depth, 32);
	}
}

Test(branch_caps, xsaves_needs_the_instruction_the_component_and_its_size)
{
	for (unsigned have = 0; have < 8; have++) {
		struct test_cpu cpu = GOLDEN_COVE;

		cpu.xsave_features = (struct cpuid_regs){.eax = have & 1 ? BIT(3) : 0,
		                                         .ecx = have & 2 ? BIT(15) : 0};
		cpu.xsave_size = have & 4 ? 0x328 : 0x1a8;
		expect_eq(caps_of(cpu).xsaves, have == 7);
	}
}

Test(branch_caps, knights_landing_understates_its_format)
{
	expect_eq(caps_with_format(INTEL(.signature = 0x50671, .perfmon_version = 3), 1).format, 3);
}

Test(branch_caps, the_freeze_follows_the_perfmon_version)
{
	expect_eq(caps_of(HASWELL).freeze, BRANCH_FREEZE_DISABLES);
	expect_eq(caps_of(SKYLAKE).freeze, BRANCH_FREEZE_STATUS);
	expect_eq(caps_of(INTEL(.signature = 0x106c2, .perfmon_version = 3)).freeze,
	          BRANCH_FREEZE_NONE);
	expect_eq(caps_of(INTEL(.signature = 0x106ca, .perfmon_version = 3)).freeze,
	          BRANCH_FREEZE_DISABLES);
}

Test(branch_caps, a_guest_without_lbr_is_told_why)
{
	const struct branch_caps cases[] = {
	        caps_of(INTEL(.signature = 0x306c3)),
	        caps_of(INTEL(.signature = 0x806f8, .perfmon_version = 2)),
	        caps_with_format(SKYLAKE, 0x2000),
	        caps_with_format(SKYLAKE, 0x3f),
	        caps_of(AMD(.signature = 0xa10f11, .amd_perfmon = {1, 6})),
	        caps_of(AMD(.signature = 0xa10f11, .amd_perfmon = {5, 0x106})),
	        caps_of(AMD(.signature = 0xa10f11, .amd_perfmon = {3, 0x406})),
	        caps_of(INTEL(.signature = 0x806f8, .perfmon_version = 5, .arch_lbr = {0x100})),
	        caps_of((struct test_cpu){.vendor = "CentaurHauls"}),
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect_eq(cases[i].kind, BRANCH_KIND_NONE, "case %zu", i);
		cr_expect(cases[i].absent, "case %zu", i);
	}
	expect_eq(caps_with_format(CORE2, 0).kind, BRANCH_KIND_LEGACY);
}

Test(branch_caps, architectural_lbr_takes_the_greatest_depth)
{
	struct test_cpu cpu = GOLDEN_COVE;

	expect_text(branch_kind_name(caps_with_format(cpu, 0x3f).kind), "arch");
	for (unsigned bit = 0; bit < 8; bit++) {
		cpu.arch_lbr.eax = BIT(bit) | 1;
		expect_eq(caps_of(cpu).depth, 8 * (bit + 1));
	}
}

Test(branch_caps, amd)
{
	struct test_cpu raphael = GENOA;

	raphael.signature = 0xa60f12;
	raphael.amd_perfmon.eax = 3;
	expect_eq(caps_of(ZEN3).kind, BRANCH_KIND_BRS);
	expect_eq(caps_of(ZEN3).depth, 16);
	expect_eq(caps_of(ZEN3).address_bits, 48);
	expect_eq(caps_of(GENOA).kind, BRANCH_KIND_AMD_V2);
	expect_eq(caps_of(GENOA).depth, 16);
	cr_expect(caps_of(GENOA).logs_non_branches);
	expect_eq(caps_of(GENOA).freeze, BRANCH_FREEZE_STATUS);
	cr_expect(!caps_of(raphael).logs_non_branches);
	expect_eq(caps_of(raphael).freeze, BRANCH_FREEZE_NONE);
}
