/* What op samples say about each kind of branch. */
#include "tests/checks/ibs/field.h"

#define CALLEE .engine = &raw_op, .code = show_call, .instruction = show_call_target

static const struct branch {
	struct scene scene;
	const char *target; /* NULL if it is not taken */
	bool is_return;
	bool several_ops; /* of which only one is the branch */
} branches[] = {
        {{"a conditional branch that is taken", OP_SCENE(show_taken)}, show_taken_target},
        {{"a conditional branch that is not taken", OP_SCENE(show_not_taken)}},
        {{"a direct jump", OP_SCENE(show_jump)}, show_jump_target},
        {{"an indirect jump", OP_SCENE(show_indirect_jump)}, show_indirect_jump_target},
        {{"a call", OP_SCENE(show_call)}, show_call_target, .several_ops = true},
        {{"a return", CALLEE}, show_return_target, .is_return = true, .several_ops = true},
};

static const struct scene random_branch = {"a branch that goes either way at random",
                                           OP_SCENE(show_random_branch)};
static const struct scene comparison = {"a comparison before a branch",
                                        OP_SCENE(show_compare_and_branch)};
static const struct scene load = {"a load before a branch", OP_SCENE(show_load_and_branch)};

static struct expected as_branch_flag(const struct raw_sample *sample)
{
	return exactly(FIELD_GET(IBS_DATA_BRANCH, sample->regs[IBS_OP_REG_DATA]));
}

CHECK(ibs_op_branch, .name = "ibs.op.branch", .needs = has_ibs_op,
      .about = "Each kind of branch shows whether it was taken, a return, mispredicted or fused")
{
	for (const struct branch *branch = branches; branch < branches + ARRAY_SIZE(branches);
	     branch++) {
		const struct samples *samples = sample_scene(&branch->scene);

		expect_set(samples, branch->several_ops ? OFTEN : MOSTLY, BIT(BRN_RET));
		expect_field(samples, BRN_TAKEN, ALWAYS, exactly(branch->target != NULL));
		expect_field(samples, RETURN, ALWAYS, exactly(branch->is_return));
		expect_clear(samples, MOSTLY, BIT(BRN_MISP) | BIT(BRN_FUSE));
	}
	const struct samples *samples = sample_scene(&random_branch);

	expect_set(samples, OFTEN, BIT(BRN_TAKEN) | BIT(BRN_MISP));
	expect_clear(samples, OFTEN, BIT(BRN_TAKEN) | BIT(BRN_MISP));
	/* A comparison is a branch just when it is fused with one. */
	expect_related(sample_scene(&comparison), BRN_FUSE, ALWAYS, as_branch_flag);
	expect_clear(sample_scene(&plain_add), ALWAYS, BIT(BRN_RET) | BIT(BRN_FUSE));
	sample_load(&load);
}

static const char *has_branch_target(void)
{
	return has_ibs_op_with(IBS_CAP_BRANCH_TARGET);
}

static const char *true_target;

/* A target of 0 is the hardware's way to give none. */
static struct expected target_or_none(const struct raw_sample *sample)
{
	return exactly_hex(sample->regs[IBS_OP_REG_TARGET] ? (uintptr_t)true_target : 0);
}

static void expect_target(const struct scene *scene, const char *target)
{
	const struct samples *samples = sample_scene(scene);

	true_target = target;
	expect_set(samples, OFTEN, BIT(BR_TARGET));
	expect_related(samples, BR_TARGET, ALWAYS, target_or_none);
}

CHECK(ibs_op_branch_target, .name = "ibs.op.branch-target", .needs = has_branch_target,
      .about = "Each kind of taken branch shows where it went, whether or not that was predicted")
{
	for (size_t i = 0; i < ARRAY_SIZE(branches); i++)
		if (branches[i].target)
			expect_target(&branches[i].scene, branches[i].target);
	expect_target(&random_branch, show_random_branch_target);
	expect_target(&comparison, show_compare_and_branch_target);
	if (ibs_caps.quirks & IBS_ERRATUM_717)
		test_erratum("717", "IbsBrTarget can be wrong, and was not judged");
}
