#include "tests/rig/stepping.h"

#include "arch/x86/cpu/descriptors.h"
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/cpu/trap.h"

/* It counts down, and goes on to on_boundary() once it passes zero. */
interrupt_stub step_entry;
uint64_t steps_left;

static struct {
	uint64_t address;
	void (*at_boundary)(void *);
	void *context;
} stepping;

static void on_boundary(struct trap_frame *frame)
{
	idt_set_stub(VECTOR_DEBUG, NULL);
	frame->iret.rflags &= ~RFLAGS_TF;
	stepping.address = frame->iret.rip;
	stepping.at_boundary(stepping.context);
}

uint64_t step_through(void (*function)(void *), uint64_t boundary, void (*at_boundary)(void *),
                      void *context)
{
	stepping = (__typeof__(stepping)){.at_boundary = at_boundary, .context = context};
	steps_left = boundary;
	trap_set_handler(VECTOR_DEBUG, on_boundary);
	idt_set_stub(VECTOR_DEBUG, step_entry);
	asm volatile("pushfq; orl %0, (%%rsp); popfq" : : "i"(RFLAGS_TF) : "memory", "cc");
	function(context);
	asm volatile("pushfq; andl %0, (%%rsp); popfq" : : "i"(~RFLAGS_TF) : "memory", "cc");
	idt_set_stub(VECTOR_DEBUG, NULL);
	return boundary - steps_left;
}

uint64_t step_address(void)
{
	return stepping.address;
}
