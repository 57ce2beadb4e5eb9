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
	expect_eq(caps_of(GENOA).kind, BRANCH_KIND_AMD_V2);
	expect_eq(caps_of(GENOA).depth, 16);
	cr_expect(caps_of(GENOA).logs_non_branches);
	expect_eq(caps_of(GENOA).freeze, BRANCH_FREEZE_STATUS);
	cr_expect(!caps_of(raphael).logs_non_branches);
	expect_eq(caps_of(raphael).freeze, BRANCH_FREEZE_NONE);
}
