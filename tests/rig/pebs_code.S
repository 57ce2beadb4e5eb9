/* See pebs_code.h. */
#include "kernel/function.inc"
#include "tests/rig/pebs_code.h"

	.text

function pebs_loop
	.irp register, rbx, rbp, r12, r13, r14, r15
	push %\register
	.endr
	xor %eax, %eax
	lea PEBS_LOOP_RBP_FROM_RSP(%rsp), %rbp
	number = 0
	.irp register, rcx, rdx, rbx, rsi, r8, r9, r10, r11, r12, r13, r14, r15
	number = number + 1
	movabs $PEBS_LOOP_PATTERN * number, %\register
	.endr
point pebs_loop_top
	lea 1(%rax), %rax
	sub $1, %rdi
	nop
point pebs_loop_branch
	jnz pebs_loop_top
	.irp register, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	ret
end pebs_loop

function pebs_sled
	mov %edi, %ecx
	mov %esi, %eax
	mov %rsi, %rdx
	shr $32, %rdx
	wrmsr
point pebs_sled_start
	.rept PEBS_SLED_INSTRUCTIONS
	add %rdi, %rax
	.endr
	ret
end pebs_sled
