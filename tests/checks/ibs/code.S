/* See code.h. */
#include "tests/checks/ibs/code.h"

#include "kernel/function.inc"

	.text

.macro begin, name
function \name
1:
.endm

.macro finish, name
	nop /* so that the subject cannot fuse with the loop's branch */
	sub $1, %rdi
	jnz 1b
	mov %rsi, %rax
	ret
end \name
.endm

/* A loop round one instruction, with others before and after it. */
.macro loop_of, name, subject, before="", after=""
begin \name
	\before
point \name\()_subject
	\subject
	\after
finish \name
.endm

.macro flush
	clflush (%rsi)
	mfence
.endm

.macro miss
	flush
	mov (%rsi), %rax
.endm

loop_of ibs_add, "add %rdi, %rdx"
loop_of ibs_add_after_miss, "add %rdi, %rdx", miss

loop_of ibs_load_1, "movzbl (%rsi), %eax"
loop_of ibs_load_2, "movzwl (%rsi), %eax"
loop_of ibs_load_4, "mov (%rsi), %eax"
loop_of ibs_load_8, "mov (%rsi), %rax"
loop_of ibs_store_1, "mov %dil, (%rsi)"
loop_of ibs_store_2, "mov %di, (%rsi)"
loop_of ibs_store_4, "mov %edi, (%rsi)"
loop_of ibs_store_8, "mov %rdi, (%rsi)"
loop_of ibs_store_streaming, "movnti %rdi, (%rsi)"
loop_of ibs_add_to_memory, "add %rdi, (%rsi)"
loop_of ibs_locked_add, "lock add %rdi, (%rsi)"
loop_of ibs_load_flushed, "mov (%rsi), %rax", flush, lfence
loop_of ibs_store_flushed, "mov %rdi, (%rsi)", flush, mfence
loop_of ibs_prefetch_flushed, "prefetcht0 (%rsi)", flush, mfence
loop_of ibs_load_unmapped, "mov (%rsi), %rax", "invlpg (%rsi)", lfence
loop_of ibs_store_unmapped, "mov %rdi, (%rsi)", "invlpg (%rsi)", mfence
loop_of ibs_chase, "mov (%rsi), %rsi", , lfence

/* A branch over a trap, or one that would lead to it. */
.macro branch_over, name, branch, before
begin \name
	\before
	nop
point \name\()_subject
	\branch
	int3
point \name\()_target
finish \name
.endm

branch_over ibs_taken, "jnz ibs_taken_target", "test %rdi, %rdi"
branch_over ibs_jump, "jmp ibs_jump_target", nop
branch_over ibs_indirect_jump, "jmp *%rdx", "lea ibs_indirect_jump_target(%rip), %rdx"

begin ibs_not_taken
	test %rdi, %rdi
	nop
point ibs_not_taken_subject
	jz 1b
finish ibs_not_taken

begin ibs_compare_and_branch
point ibs_compare_and_branch_subject
	cmp $0, %rdi
	jne ibs_compare_and_branch_target
	int3
point ibs_compare_and_branch_target
finish ibs_compare_and_branch

/* The argument is the state of a congruential generator, whose top bit decides. */
begin ibs_random_branch
	movabs $6364136223846793005, %rdx
	imul %rdx, %rsi
	add $1, %rsi
	nop
point ibs_random_branch_subject
	js ibs_random_branch_target
	nop
point ibs_random_branch_target
finish ibs_random_branch

begin ibs_call
point ibs_call_subject
	call ibs_call_target
point ibs_return_target
finish ibs_call

function ibs_call_target
	ret
end ibs_call_target

function ibs_multiply
1:	.rept 16
	imul %di, %ax
	.endr
	sub $1, %rdi
	jnz 1b
	ret
end ibs_multiply

function ibs_hops
	.rept HOPS
	jmp 1f
	.balign HOP_BYTES, 0xcc
1:
	.endr
	ret
end ibs_hops
