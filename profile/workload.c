#include "profile/workload.h"

#include "arch/x86/firmware/numa.h"
#include "kernel/test.h"
#include "profile/code/call.h"

#define STEP_INSTRUCTIONS 20000
#define MIXED_STEPS UINT64_C(25)
#define LEAST_BUFFER MIB
#define MIXED_BUFFER (4 * MIB)

/* Twice the L3, so that most accesses miss it; or as near to that as memory allows. */
static void borrow_buffer(struct workload *workload)
{
	workload->size =
	        workload->choice == WORKLOAD_MIXED
	                ? MIXED_BUFFER
	                : align_up(max_u64(2 * this_cpu()->topology.l3_bytes, MIXED_BUFFER),
	                           LEAST_BUFFER);
	while (workload->size > LEAST_BUFFER &&
	       !(workload->buffer = numa_borrow_near(this_cpu_number(), workload->size)))
		workload->size = align_down(workload->size / 2, LEAST_BUFFER);
	workload->buffer = workload->buffer ?: test_memory(workload->size);
}

void workload_open(struct workload *workload, enum workload_choice choice)
{
	*workload = (struct workload){.choice = choice};
	if (choice == WORKLOAD_SPIN || choice == WORKLOAD_BRANCHES)
		return;
	borrow_buffer(workload);
	workload_link_chain(workload->buffer, workload->size);
	workload->chase_at = workload->buffer;
}

/* Where each call needs preparing, a step can hold only one. */
void workload_open_benchmark(struct workload *workload, const struct code_benchmark *benchmark)
{
	const bool singly = options.cold || (benchmark->prepare && !benchmark->is_snippet);
	const bool is_short =
	        !singly && code_estimate(benchmark, BODY_FEW) < STEP_INSTRUCTIONS / 16;

	*workload =
	        (struct workload){.benchmark = benchmark, .body = is_short ? BODY_MANY : BODY_FEW};
	const uint64_t ticks = code_estimate(benchmark, workload->body);

	workload->repeats = singly ? 1 : max_u64(STEP_INSTRUCTIONS / ticks, 1);
	workload->step_ticks = workload->repeats * ticks;
}

static uint64_t step_benchmark(struct workload *workload)
{
	code_prepare(workload->benchmark);
	code_run(workload->benchmark, workload->body, workload->repeats);
	workload->calls += workload->repeats * workload->benchmark->copies[workload->body];
	return max_u64(workload->step_ticks / STEP_INSTRUCTIONS, 1);
}

static void stream(struct workload *workload, size_t lines)
{
	if (workload->stream_at + lines * CACHE_LINE > workload->size)
		workload->stream_at = 0;
	workload_stream(lines, workload->buffer + workload->stream_at);
	workload->stream_at += lines * CACHE_LINE;
}

static void run_part(struct workload *workload, enum workload_choice part, uint64_t instructions)
{
	if (part == WORKLOAD_SPIN)
		workload_spin(instructions / 2);
	else if (part == WORKLOAD_BRANCHES)
		workload_branches(instructions / 7);
	else if (part == WORKLOAD_CHASE)
		workload->chase_at = workload_chase(instructions / 3, workload->chase_at);
	else
		stream(workload, instructions / 4);
}

/*
 * Steps of one length would keep in phase with some period, whose samples would then all hit one
 * part. So they grow from half the usual length to one and a half, and begin again.
 */
static void step_mixed(struct workload *workload)
{
	const uint64_t extra =
	        STEP_INSTRUCTIONS * (2 * workload->mixed_step + 1) / (2 * MIXED_STEPS);
	const uint64_t tenth = (STEP_INSTRUCTIONS / 2 + extra) / 10;
	uint64_t stored;

	run_part(workload, WORKLOAD_SPIN, 4 * tenth);
	run_part(workload, WORKLOAD_BRANCHES, 3 * tenth);
	run_part(workload, WORKLOAD_STREAM, tenth);
	run_part(workload, WORKLOAD_CHASE, tenth);
	workload_store(tenth / 3, &stored);
	workload->mixed_step = (workload->mixed_step + 1) % MIXED_STEPS;
}

uint64_t workload_step(struct workload *workload)
{
	if (workload->benchmark)
		return step_benchmark(workload);
	if (workload->choice == WORKLOAD_MIXED)
		step_mixed(workload);
	else
		run_part(workload, workload->choice, STEP_INSTRUCTIONS);
	return 1;
}
