/* What op samples say about known code: which instruction, and where a branch went. */
#include <inttypes.h>

#include "arch/x86/cpu/symbols.h"
#include "kernel/known_code.h"
#include "kernel/test.h"
#include "tests/rig/ibs_sampling.h"

#define PERIOD 2000
#define SAMPLES 150

static struct event *sample_ops(struct work work)
{
	return ibs_take_samples(ibs_spread_attr(PERIOD), work, SAMPLES).event;
}

static bool is_in(const struct ibs_op *op, const void *function)
{
	return op->rip.valid && symbol_at(op->rip.value) == symbol_at((uintptr_t)function);
}

CHECK(ibs_op_rip, .name = "ibs.op.rip", .needs = has_ibs_op,
      .about = "Every exact RIP is in the kernel's code, and a load's is the load's own")
{
	uint64_t word = 0;
	struct event *event = sample_ops(load_work(&word));
	unsigned loads = 0;

	for (struct ibs_op op; ibs_next_op(event, &op);) {
		REQUIRE(!op.rip.valid || symbol_at(op.rip.value),
		        "RIP 0x%" PRIx64 " is outside the kernel's code", op.rip.value);
		if (!op.rip.valid || op.linear.value != (uintptr_t)&word || !op.load.value)
			continue;
		loads++;
		REQUIRE(op.rip.value == (uintptr_t)workload_load_access,
		        "the load's RIP is %s, not %s", symbol_describe(op.rip.value).text,
		        symbol_describe((uintptr_t)workload_load_access).text);
	}
	EXPECT_RANGE(loads, SAMPLES / 20, UINT64_MAX);
}

static const char *has_branch_target(void)
{
	return has_ibs_op_with(IBS_CAP_BRANCH_TARGET);
}

CHECK(ibs_op_branch_target, .name = "ibs.op.branch-target", .needs = has_branch_target,
      .about = "The taken branch of a loop has the loop's head as its target")
{
	struct event *event = sample_ops(spin_work);
	unsigned branches = 0;
	unsigned right = 0;
	unsigned wrong = 0;

	for (struct ibs_op op; ibs_next_op(event, &op);) {
		if (!is_in(&op, workload_spin) || !op.taken.value || op.is_return.value)
			continue;
		branches++;
		if (op.target.valid)
			++*(op.target.value == (uintptr_t)workload_spin_loop ? &right : &wrong);
	}
	EXPECT_RANGE(branches, SAMPLES / 20, UINT64_MAX);
	/* A target of 0 is the hardware's way to give none. */
	if (ibs_caps.quirks & IBS_ERRATUM_717)
		test_erratum("717", "the targets of %u branches are withheld", branches);
	else
		EXPECT(right && !wrong, "of %u branches, %u have a wrong target and %u none",
		       branches, wrong, branches - right - wrong);
}

static const char *carries_random_bits(void)
{
	return has_ibs_op_with(IBS_CAP_COUNT_OPS) ?: has_ibs_op_with(IBS_CAP_OP_COUNT);
}

static void run_sled(void *context)
{
	(void)context;
	workload_sled(4);
}

CHECK(ibs_op_spread, .name = "ibs.op.spread", .needs = carries_random_bits,
      .about = "Counting ops, samples spread over a loop whatever its length and the period")
{
	enum {
		PLACES = 16
	};
	struct event *event =
	        ibs_take_samples(ibs_spread_attr(2048), (struct work){run_sled}, SAMPLES).event;
	unsigned hits[PLACES] = {0};
	unsigned places_hit = 0;
	unsigned most = 0;

	for (struct ibs_op op; ibs_next_op(event, &op);) {
		if (!is_in(&op, workload_sled))
			continue;
		unsigned *place = &hits[(op.rip.value - (uintptr_t)workload_sled) /
		                        SLED_INSTRUCTION_SIZE % PLACES];

		places_hit += !*place;
		most = max_u64(most, ++*place);
	}
	/* An even spread puts about 9 on each. */
	EXPECT_RANGE(places_hit, PLACES * 3 / 4, PLACES);
	EXPECT_RANGE(most, 1, SAMPLES / 4);
}
