#include "lib/options.h"
#include "pmu/branch/pure/filter.h"
#include "tests/unit/branch_cpus.h"
#include "tests/unit/expect.h"

#define USER BIT(BRANCHES_USER)
#define KERNEL BIT(BRANCHES_KERNEL)
#define STACK BIT(BRANCHES_STACK)

static bool try_encode(struct branch_caps caps, unsigned words, struct branch_program *program,
                       struct error *error)
{
	struct branch_filter filter;

	return branch_filter_from_words(words, true, true, &filter, error) &&
	       branch_filter_encode(&caps, &filter, program, error);
}

static struct branch_program encode(struct test_cpu cpu, unsigned words)
{
	struct branch_program program;
	struct error error;

	cr_assert(try_encode(caps_of(cpu), words, &program, &error), "%s", error.text);
	return program;
}

static void expect_refusal(struct test_cpu cpu, unsigned words, const char *reason)
{
	struct branch_program program;
	struct error error;

	cr_assert_not(try_encode(caps_of(cpu), words, &program, &error));
	expect_part(error.text, reason);
}

Test(branch_filter, call_stack_values)
{
	expect_eq(encode(HASWELL, STACK).control, 0x3c4);
	expect_eq(encode(HASWELL, STACK | USER).control, 0x3c5);
	expect_eq(encode(HASWELL, STACK | KERNEL).control, 0x3c6);
	expect_eq(encode(GOLDEN_COVE, STACK).control, 0x38000f);
	cr_expect_not(encode(HASWELL, STACK).freeze);
	cr_expect(encode(HASWELL, BIT(BRANCHES_ANY)).freeze);
}

Test(branch_filter, rings)
{
	struct branch_filter filter;
	struct error error;

	expect_eq(encode(GOLDEN_COVE, BIT(BRANCHES_ANY)).control, 0x7f0007);
	expect_eq(encode(GOLDEN_COVE, KERNEL).control, 0x7f0003);
	expect_eq(encode(SKYLAKE, BIT(BRANCHES_ANY)).control, 0);
	expect_eq(encode(GENOA, USER).control, 1);
	cr_assert(branch_filter_from_words(BIT(BRANCHES_ANY), false, true, &filter, &error));
	cr_expect(filter.user);
	cr_expect(!filter.kernel);
}

Test(branch_filter, each_type_has_its_own_bit)
{
	static const struct {
		enum branch_word word;
		uint64_t select, ctl;
	} rows[] = {
	        {BRANCHES_COND, 0x1f8, 0x010007},     {BRANCHES_CALL, 0x1f4, 0x080007},
	        {BRANCHES_IND_CALL, 0x1ec, 0x100007}, {BRANCHES_ANY_CALL, 0x1e4, 0x180007},
	        {BRANCHES_ANY_RET, 0x1dc, 0x200007},  {BRANCHES_IND_JMP, 0x1bc, 0x040007},
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		expect_eq(encode(SKYLAKE, BIT(rows[i].word)).control, rows[i].select);
		expect_eq(encode(GENOA, BIT(rows[i].word)).control, rows[i].select);
		expect_eq(encode(GOLDEN_COVE, BIT(rows[i].word)).control, rows[i].ctl);
		cr_expect_not(encode(SKYLAKE, BIT(rows[i].word)).sift_types);
	}
}

Test(branch_filter, software_does_what_the_hardware_cannot)
{
	const struct branch_program nehalem = encode(NEHALEM, BIT(BRANCHES_CALL));
	const struct branch_program core2 = encode(CORE2, BIT(BRANCHES_CALL) | USER);

	expect_eq(nehalem.control, 0x134);
	cr_expect(nehalem.sift_types);
	cr_expect(!nehalem.sift_rings);
	expect_eq(core2.control, 0);
	cr_expect(core2.sift_types);
	cr_expect(core2.sift_rings);
}

Test(branch_filter, refusals_say_why)
{
	expect_refusal(GENOA, STACK, "no call-stack mode");
	expect_refusal(HASWELL, STACK | BIT(BRANCHES_COND), "no branch type");
	expect_refusal(AMD(.signature = 0x870f10), BIT(BRANCHES_ANY), "neither LbrExtV2");
}
