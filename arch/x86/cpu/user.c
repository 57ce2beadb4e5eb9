#include "arch/x86/cpu/user.h"

#include "arch/x86/cpu/instructions.h"
#include "arch/x86/cpu/trap.h"

struct user_entry {
	uint64_t rip, argument;
};

struct loaded_code loaded_code;

static uint64_t user_stack[512] __attribute__((aligned(16)));
static struct resume_point in_kernel;

__attribute__((naked)) static void user_return(void)
{
	asm("int %0" : : "i"(VECTOR_USER_RETURN));
}

static void on_user_return(struct trap_frame *frame)
{
	resume_after_iret(frame, &in_kernel);
}

static void enter_ring_3(void *argument)
{
	const struct user_entry *entry = argument;
	uint64_t *return_slot = &user_stack[ARRAY_SIZE(user_stack) - 1];
	const struct iret_frame frame = {
	        .rip = entry->rip,
	        .cs = USER_CS,
	        .rflags = RFLAGS_FIXED | RFLAGS_IF,
	        .rsp = user_address(return_slot),
	        .ss = USER_DS,
	};

	*return_slot = user_address(user_return);
	asm volatile("mov %0, %%rsp; iretq" : : "r"(&frame), "D"(entry->argument) : "memory");
}

void user_call(void (*function)(uint64_t), uint64_t argument)
{
	struct user_entry entry = {.rip = user_address(function), .argument = argument};

	trap_set_handler(VECTOR_USER_RETURN, on_user_return);
	resumable_call(enter_ring_3, &entry, &in_kernel);
}
