#include "arch/x86/cpu/trap.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/symbols.h"

struct fixup {
	uint64_t fault, resume;
};

struct protection {
	struct resume_point point;
	struct fault *fault;
	struct protection *outer;
};

extern const struct fixup fixups_start[], fixups_end[];

static void (*handlers[VECTORS])(struct trap_frame *frame);
static void (*panic_hook)(const struct fault *fault);
static void (*stray_hook)(void);
static PER_CPU struct protection *innermost;

void trap_set_handler(unsigned vector, void (*handler)(struct trap_frame *frame))
{
	handlers[vector] = handler;
}

void trap_set_panic(void (*hook)(const struct fault *fault))
{
	panic_hook = hook;
}

void trap_set_stray(void (*hook)(void))
{
	stray_hook = hook;
}

static const char *register_instruction_at(uint64_t rip)
{
	static const char *const names[] = {"WRMSR", NULL, "RDMSR", "RDPMC"}; /* 0F 30 to 0F 33 */
	const uint8_t *code = (const uint8_t *)rip;

	if (!symbol_at(rip) || code[0] != 0x0f || (code[1] & 0xfc) != 0x30)
		return NULL;
	return names[code[1] & 3];
}

static struct fault describe(const struct trap_frame *frame, enum fault_kind kind)
{
	struct fault fault = {
	        .kind = kind,
	        .cpu = this_cpu_number(),
	        .vector = frame->vector,
	        .rip = frame->iret.rip,
	        .error_code = frame->error_code,
	        .instruction = register_instruction_at(frame->iret.rip),
	        .index = frame->rcx,
	        .value = frame->rdx << 32 | (uint32_t)frame->rax,
	};

	if (frame->vector == VECTOR_PAGE_FAULT)
		asm volatile("mov %%cr2, %0" : "=r"(fault.address));
	return fault;
}

void resume_after_iret(struct trap_frame *frame, const struct resume_point *point)
{
	frame->rdi = (uintptr_t)point;
	frame->iret = (struct iret_frame){
	        .rip = (uintptr_t)resume_at,
	        .cs = KERNEL_CS,
	        .rflags = RFLAGS_FIXED,
	        .rsp = point->rsp,
	        .ss = KERNEL_DS,
	};
}

void fault_raise(struct trap_frame *frame, enum fault_kind kind)
{
	const struct protection *protection = THIS_CPU(innermost);

	if (!protection)
		return;
	*protection->fault = describe(frame, kind);
	THIS_CPU(innermost) = protection->outer;
	resume_after_iret(frame, &protection->point);
}

_Noreturn static void panic(const struct fault *fault)
{
	if (panic_hook)
		panic_hook(fault);
	halt_forever();
}

void fault_pass_on(const struct fault *fault)
{
	const struct protection *protection = THIS_CPU(innermost);

	if (!protection)
		panic(fault);
	*protection->fault = *fault;
	THIS_CPU(innermost) = protection->outer;
	resume_at(&protection->point);
}

struct protected_call {
	void (*function)(void *);
	void *argument;
	struct protection protection;
};

/* The protection is in force only while its resume point is. */
static void run_protected(void *argument)
{
	struct protected_call *call = argument;

	THIS_CPU(innermost) = &call->protection;
	call->function(call->argument);
	THIS_CPU(innermost) = call->protection.outer;
}

bool fault_protect(void (*function)(void *), void *argument, struct fault *fault)
{
	struct protected_call call = {
	        .function = function,
	        .argument = argument,
	        .protection = {.fault = fault, .outer = THIS_CPU(innermost)},
	};

	fault->kind = FAULT_NONE;
	return resumable_call(run_protected, &call, &call.protection.point);
}

static void handle_exception(struct trap_frame *frame)
{
	for (const struct fixup *fixup = fixups_start; fixup != fixups_end; fixup++) {
		if (fixup->fault == frame->iret.rip) {
			frame->iret.rip = fixup->resume;
			return;
		}
	}
	if (THIS_CPU(innermost) && frame->vector != VECTOR_MACHINE_CHECK) {
		fault_raise(frame, FAULT_EXCEPTION);
		return;
	}
	const struct fault fault = describe(frame, FAULT_EXCEPTION);

	panic(&fault);
}

void trap_dispatch(struct trap_frame *frame)
{
	if (handlers[frame->vector])
		handlers[frame->vector](frame);
	else if (frame->vector < EXCEPTION_VECTORS)
		handle_exception(frame);
	else if (frame->vector != VECTOR_SPURIOUS && stray_hook)
		stray_hook();
}
