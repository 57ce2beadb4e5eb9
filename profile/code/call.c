#include "profile/code/call.h"

#include "arch/x86/cpu/descriptors.h"
#include "arch/x86/cpu/simd.h"
#include "arch/x86/cpu/symbols.h"
#include "arch/x86/cpu/user.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/fault_text.h"
#include "kernel/test.h"
#include "profile/code/harness.h"

#define MSR_FS_BASE 0xc0000100    /* IA32_FS_BASE */
#define STACK_HEADROOM (64 * KIB) /* above RSP, for a snippet that stores there */
#define NEARBY GIB
#define UD2 "\x0f\x0b"

struct harness harness;

struct protected_benchmark {
	void (*function)(void *);
	void *argument;
};

static const struct harness_registers first_registers = {.rdi = CODE_SCRATCH,
                                                         .rflags = RFLAGS_FIXED | RFLAGS_IF};

static void call_harness(void *unused)
{
	code_harness((uintptr_t)unused);
}

static void refuse_outcome(const char *why)
{
	fault_pass_on(&(struct fault){.kind = FAULT_REFUSED, .cpu = this_cpu_number(), .why = why});
}

/* The watchdog starts again each time, so its tick falls only in a run that is too long. */
static void enter(uint64_t entry, uint64_t repeats)
{
	struct resume_point point;

	harness.entry = entry;
	harness.repeats = repeats;
	harness.stack = CODE_STACK + CODE_STACK_SIZE - STACK_HEADROOM;
	watchdog_feed();
	watchdog_start_for(options.limit_ns / 1000);
	if (options.in_ring_3)
		user_call(code_harness, 0);
	else
		resumable_call(call_harness, NULL, &point);
	watchdog_start();
	if (harness.repeats)
		refuse_outcome("it made a system call, and there is no OS");
	if (harness.stack_after != harness.stack)
		refuse_outcome("it did not leave RSP as it found it");
}

void code_prepare(const struct code_benchmark *benchmark)
{
	harness.in = first_registers;
	if (benchmark->prepare) {
		enter(benchmark->prepare, 1);
		harness.in = harness.out;
	}
	if (options.cold)
		code_evict();
}

uint64_t code_run(const struct code_benchmark *benchmark, enum code_body body, uint64_t repeats)
{
	enter(benchmark->bodies[body], repeats);
	return harness.tsc[1] - harness.tsc[0];
}

static uint64_t time_once(const struct code_benchmark *benchmark, enum code_body body)
{
	const uint64_t start = tsc_now();

	code_prepare(benchmark);
	const uint64_t preparing = tsc_now() - start;

	return preparing + code_run(benchmark, body, 1);
}

/* A first call often builds tables that later ones only use. */
uint64_t code_estimate(const struct code_benchmark *benchmark, enum code_body body)
{
	const uint64_t first = time_once(benchmark, body);

	return max_u64(min_u64(first, time_once(benchmark, body)), 1);
}

static const char *likely_cause(const struct fault *fault)
{
	const bool page_fault =
	        fault->kind == FAULT_EXCEPTION && fault->vector == VECTOR_PAGE_FAULT;

	if (fault->kind == FAULT_TIMEOUT)
		return "; limit= sets how long a call may take";
	if (fault->kind != FAULT_EXCEPTION)
		return "";
	if (!symbol_at(fault->rip))
		return "; no code is there, so a return address or a function pointer is spoilt";
	if (page_fault && CODE_STACK - fault->address <= NEARBY)
		return "; it has used up its 8 MiB of stack";
	if (page_fault && fault->address - CODE_STACK < NEARBY)
		return "; it ran off the top of its stack";
	if (page_fault && fault->address - CODE_SCRATCH < options.scratch + NEARBY)
		return "; that is past the scratch memory, whose size scratch= sets";
	if (fault->vector == VECTOR_INVALID_OPCODE && memcmp((const void *)fault->rip, UD2, 2) != 0)
		return "; this CPU lacks that instruction";
	return "";
}

static void start_and_call(void *argument)
{
	const struct protected_benchmark *call = argument;

	code_restore();
	simd_reset();
	wrmsr(MSR_FS_BASE, code_thread_pointer());
	if (options.in_ring_3)
		cr4_set(CR4_PCE);
	harness.counter_count = 0;
	harness.in = first_registers;
	enter(user_code.header->start, 1);
	call->function(call->argument);
}

/* With stacks of their own, interrupts spare the red zone, and survive whatever RSP holds. */
void code_protect(const struct code_benchmark *benchmark, void (*function)(void *), void *argument)
{
	struct protected_benchmark call = {function, argument};
	struct fault fault;

	idt_use_trap_stack(true);
	const bool completed = fault_protect(start_and_call, &call, &fault);

	idt_use_trap_stack(false);
	watchdog_start();
	if (fault.kind == FAULT_CANCELLED)
		fault_pass_on(&fault);
	REQUIRE(completed, CODE_FUNCTION_PREFIX "%s: %s%s", benchmark->name,
	        fault.kind == FAULT_REFUSED ? fault.why : fault_describe(&fault).text,
	        likely_cause(&fault));
}
