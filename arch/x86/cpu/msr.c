#include "arch/x86/cpu/msr.h"

/* A fault at the instruction labelled 1 resumes at label 2. */
#define FIXUP ".pushsection .fixups, \"a\"; .balign 8; .quad 1b, 2b; .popsection"

bool rdmsr_guarded(uint32_t msr, uint64_t *value)
{
	uint64_t low;
	uint64_t high;
	bool done = false;

	asm volatile("1: rdmsr; movb $1, %2; 2:" FIXUP
	             : "=&a"(low), "=&d"(high), "+r"(done)
	             : "c"(msr));
	if (done)
		*value = high << 32 | low;
	return done;
}

bool wrmsr_guarded(uint32_t msr, uint64_t value)
{
	bool done = false;

	asm volatile("1: wrmsr; movb $1, %0; 2:" FIXUP
	             : "+&r"(done)
	             : "c"(msr), "a"(value), "d"(value >> 32)
	             : "memory");
	return done;
}

bool rdpmc_guarded(uint32_t index, uint64_t *value)
{
	uint64_t low;
	uint64_t high;
	bool done = false;

	asm volatile("1: rdpmc; movb $1, %2; 2:" FIXUP
	             : "=&a"(low), "=&d"(high), "+r"(done)
	             : "c"(index));
	if (done)
		*value = high << 32 | low;
	return done;
}
