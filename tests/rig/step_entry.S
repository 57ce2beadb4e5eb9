/* The #DB stub while stepping. The periods of a sweep must outlast it, so it is short. */
#include "arch/x86/cpu/layout.h"
#include "arch/x86/cpu/vectors.h"

#include "kernel/function.inc"

	.text
function step_entry
	subq $1, steps_left(%rip)
	jb trap_stubs + VECTOR_DEBUG * TRAP_STUB_SIZE
	iretq
end step_entry
