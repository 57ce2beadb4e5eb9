/* Running code in ring 3, which sees the whole image again in the lower half. */
#pragma once

#include "arch/x86/cpu/layout.h"
#include "lib/bits.h"

/* Where ring 3 sees a function or variable of the image. */
static inline uint64_t user_address(const void *symbol)
{
	return (uintptr_t)symbol - KERNEL_OFFSET;
}

/*
 * Calls the function at its user_address(), in ring 3, with interrupts on; one CPU at a time.
 * It must use no absolute address, which in practice means assembly.
 */
void user_call(void (*function)(uint64_t), uint64_t argument);

/* The user's own instructions, which lie in the lower half whichever ring runs them. */
struct loaded_code {
	uint64_t start, end;
	bool in_ring_3;
};

extern struct loaded_code loaded_code;

static inline bool is_loaded_code(uint64_t address)
{
	return address >= loaded_code.start && address < loaded_code.end;
}
