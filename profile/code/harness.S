/* Reads the counters and the TSC on both sides of the user's code, and trusts it with nothing. */
#include "kernel/function.inc"
#include "profile/code/harness.h"

#define AT(offset) harness + offset(%rip)
#define IN_RDX (HARNESS_IN + 112)
#define OUT_RDX (HARNESS_OUT + 112)

.macro store_edx_eax, offset
	mov %eax, AT(\offset)
	mov %edx, AT(\offset + 4)
.endm

/* Unlike a loop's, each of these branches always goes one way, and so is never mispredicted. */
.macro read_counters, offset
	lfence
	slot = 0
	.rept HARNESS_COUNTERS
	cmpl $slot, AT(HARNESS_COUNTER_COUNT)
	je 9f
	mov AT(HARNESS_INDEXES + 4 * slot), %ecx
	rdpmc
	lfence
	store_edx_eax (\offset+8*slot)
	slot = slot + 1
	.endr
9:
.endm

	.text
function code_harness
	mov %rsp, AT(HARNESS_CALLERS_STACK)
	read_counters HARNESS_COUNTS
1:	lea AT(HARNESS_IN), %rsp
	.irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rcx
	pop %\register
	.endr
	popfq
	mov AT(HARNESS_STACK), %rsp
	lfence
	rdtsc
	store_edx_eax HARNESS_TSC
	mov AT(IN_RDX), %rdx
	mov AT(IN_RDX + 8), %rax
	lfence
	jmp *AT(HARNESS_ENTRY)

point code_harness_return
	mov %rdx, AT(OUT_RDX)
	mov %rax, AT(OUT_RDX + 8)
	lfence
	rdtsc
	lfence
	store_edx_eax (HARNESS_TSC+8)
	mov %rsp, AT(HARNESS_STACK_AFTER)
	lea AT(OUT_RDX), %rsp
	pushfq
	.irp register, rcx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	push %\register
	.endr
	decq AT(HARNESS_REPEATS)
	jnz 1b
	read_counters (HARNESS_COUNTS+8*HARNESS_COUNTERS)
	mov AT(HARNESS_CALLERS_STACK), %rsp
	ret
end code_harness
