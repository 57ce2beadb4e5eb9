#include "kernel/function.inc"
#include "tests/checks/branch/code.h"

	.text

/* A function, and the struct known_path that `taken` adds to. */
.macro path, name
	.pushsection .rodata
	.balign 8
	point \name\()_path
	.quad \name, .L\name\()_end, (.L\name\()_path_end - \name\()_path) / 24 - 1
	.popsection
	function \name
.endm

.macro end_path, name
.L\name\()_end:
	end \name
	.pushsection .rodata
.L\name\()_path_end:
	.popsection
.endm

.macro taken, type, from, to
	.pushsection .rodata
	.quad \from, \to, \type
	.popsection
.endm

	path lbr_chain
	taken KNOWN_CONDITIONAL, .Lnext_turn, lbr_chain
	.rept CHAIN_ROUNDS
	test %rsp, %rsp
	jz 1f
	test %rsp, %rsp
0:	jnz 1f
	int3
1:	taken KNOWN_CONDITIONAL, 0b, 1b
0:	jmp 1f
2:	ret
3:	ret
1:	taken KNOWN_JUMP, 0b, 1b
	lea 1f(%rip), %rax
0:	jmp *%rax
	int3
1:	taken KNOWN_INDIRECT_JUMP, 0b, 1b
0:	call 2b
1:	taken KNOWN_CALL, 0b, 2b
	taken KNOWN_RETURN, 2b, 1b
	lea 3b(%rip), %rax
0:	call *%rax
1:	taken KNOWN_INDIRECT_CALL, 0b, 3b
	taken KNOWN_RETURN, 3b, 1b
	.endr
	sub $1, %rdi
.Lnext_turn:
	jnz lbr_chain
	point lbr_chain_return
	ret
	end_path lbr_chain

.macro nest, name, type
	path \name
	.rept NEST_LEVELS
	call 2f
	call 0f			/* to the next instruction */
0:	pop %rax
	.if \type == KNOWN_CALL
0:	call 1f
	.else
	lea 1f(%rip), %rax
0:	call *%rax
	.endif
2:	ret
1:	taken \type, 0b, 1b
	.endr
	jmp *%rsi
	end_path \name
.endm

	nest lbr_nest_a, KNOWN_CALL
	nest lbr_nest_b, KNOWN_INDIRECT_CALL

.macro hop
0:	jmp 1f
	int3
1:	taken KNOWN_JUMP, 0b, 1b
.endm

	path lbr_gap
	hop
	lfence
2:	.rept GAP_ADDITIONS
	add %rax, %rax
	.endr
	sub $1, %rdi
	jnz 2b
	lfence
	hop
	hop
	ret
	end_path lbr_gap

	function lbr_toss
	mov $64, %ecx
0:	shr $1, %rdi
	point lbr_toss_branch
	jc 1f
	nop
1:	sub $1, %ecx
	jnz 0b
	ret
	end lbr_toss

	function lbr_switch
	mov $64, %ecx
0:	lea 1f(%rip), %rax
	lea 2f(%rip), %rdx
	shr $1, %rdi
	cmovc %rdx, %rax
	point lbr_switch_branch
	jmp *%rax
1:	nop
2:	sub $1, %ecx
	jnz 0b
	ret
	end lbr_switch

	path lbr_far
	mov %ss, %ecx
	mov %cs, %edx
	.rept FAR_ROUNDS
	hop
	lea 1f(%rip), %rsi
	mov %rsp, %rax
	push %rcx
	push %rax
	pushfq
	push %rdx
	push %rsi
0:	iretq
	int3
1:	taken KNOWN_FAR, 0b, 1b
	.endr
	lea 1f(%rip), %rsi
	push %rdx
	push %rsi
0:	lretq
	int3
1:	taken KNOWN_FAR, 0b, 1b
	ret
	end_path lbr_far

	function lbr_swap_stacks
	.irp register, rbx, rbp, r12, r13, r14, r15
	push %\register
	.endr
	mov %rsp, (%rdi)
	mov %rsi, %rsp
	.irp register, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	ret
	end lbr_swap_stacks
