/* Op samples as the driver takes them, by NMI, while known code runs. */
#include <inttypes.h>

#include "arch/x86/cpu/symbols.h"
#include "arch/x86/cpu/user.h"
#include "arch/x86/memory/pages.h"
#include "kernel/known_code.h"
#include "tests/checks/ibs/shot.h"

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
		        "IbsOpRip 0x%" PRIx64 " is outside the kernel's code", op.rip.value);
		if (!op.rip.valid || op.linear.value != (uintptr_t)&word || !op.load.value)
			continue;
		loads++;
		REQUIRE(op.rip.value == (uintptr_t)workload_load_access,
		        "the load's IbsOpRip is %s, expected %s",
		        symbol_describe(op.rip.value).text,
		        symbol_describe((uintptr_t)workload_load_access).text);
	}
	expect_that(loads, at_least(SAMPLES / 20),
	            "the number of a loop's %d samples that show its load with a valid IbsOpRip",
	            SAMPLES);
}

static void check_addresses(struct work work, const char *instruction, bool store)
{
	struct event *event = sample_ops(work);
	const char *what = store ? "store" : "load";
	unsigned addressed = 0;

	for (struct ibs_op op; ibs_next_op(event, &op);) {
		if (op.rip.value != (uintptr_t)instruction || !(store ? op.store : op.load).value ||
		    !op.linear.valid || !op.physical.valid)
			continue;
		require_that(op.linear.value, exactly_hex((uintptr_t)work.context),
		             "IbsDcLinAd of a %s", what);
		require_that(op.physical.value, exactly_hex(ram_physical(work.context)),
		             "IbsDcPhysAd of a %s", what);
		addressed++;
	}
	expect_that(addressed, at_least(SAMPLES / 20),
	            "the number of a loop's %d samples that show its %s with both addresses",
	            SAMPLES, what);
	event_close(event);
}

CHECK(ibs_op_address, .name = "ibs.op.address", .needs = has_ibs_op,
      .about = "A load's and a store's linear and physical addresses are exact")
{
	char *page = test_memory(PAGE_SIZE);

	check_addresses(load_work(page + 0x128), workload_load_access, false);
	check_addresses(store_work(page + 0xa70), workload_store_access, true);
}

CHECK(ibs_op_capture, .name = "ibs.op.capture", .needs = has_ibs_op,
      .about = "The handler keeps the data source of a miss, and the target of a branch")
{
	struct event *event = sample_ops(miss_work(test_memory(PAGE_SIZE)));
	unsigned misses = 0, from_memory = 0, branches = 0, to_the_head = 0;

	for (struct ibs_op op; ibs_next_op(event, &op);) {
		misses += op.rip.value == (uintptr_t)workload_miss_access;
		from_memory += op.level == IBS_LEVEL_DRAM || op.level == IBS_LEVEL_REMOTE_DRAM;
	}
	expect_that(from_memory, at_least(misses / 2),
	            "the number of %u loads of a flushed line whose IbsOpData2.DataSrc is DRAM",
	            misses);
	event_close(event);
	if (!ibs_has(IBS_CAP_BRANCH_TARGET) || (ibs_caps.quirks & IBS_ERRATUM_717))
		return;
	event = sample_ops(spin_work);
	for (struct ibs_op op; ibs_next_op(event, &op);) {
		branches += is_in(&op, workload_spin) && op.taken.value;
		to_the_head += op.target.value == (uintptr_t)workload_spin_loop;
	}
	expect_that(to_the_head, at_least(max_u64(branches / 2, 1)),
	            "the number of %u branches of a loop whose IbsBrTarget is its head", branches);
}

static void spin_in_ring_3(void *context)
{
	(void)context;
	user_call(workload_spin, 4 * SPIN_TURNS_PER_STEP);
}

CHECK(ibs_op_user, .name = "ibs.op.user", .needs = has_ibs_op,
      .about = "Code in ring 3 is sampled too, at its own addresses")
{
	struct event *event = sample_ops((struct work){spin_in_ring_3});
	unsigned in_loop = 0;

	for (struct ibs_op op; ibs_next_op(event, &op);)
		in_loop += op.rip.value >= user_address(workload_spin_loop) &&
		           op.rip.value <= user_address(workload_spin_branch);
	expect_that(in_loop, at_least(SAMPLES / 2),
	            "the number of %d samples whose IbsOpRip is in a loop that runs in ring 3",
	            SAMPLES);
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
	expect_that(places_hit, between(PLACES * 3 / 4, PLACES),
	            "the number of a loop's %d places that IbsOpRip falls on", PLACES);
	expect_that(most, between(1, SAMPLES / 4),
	            "the most of %d samples whose IbsOpRip is at one place", SAMPLES);
}
