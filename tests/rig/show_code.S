/* See show_code.h. */
#include "tests/rig/show_code.h"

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

.macro next_link
	mfence
	mov (%rsi), %rsi
.endm

loop_of show_add, "add %rdi, %rdx"
loop_of show_add_after_miss, "add %rdi, %rdx", miss

loop_of show_load_1, "movzbl (%rsi), %eax"
loop_of show_load_2, "movzwl (%rsi), %eax"
loop_of show_load_4, "mov (%rsi), %eax"
loop_of show_load_8, "mov (%rsi), %rax"
loop_of show_store_1, "mov %dil, (%rsi)"
loop_of show_store_2, "mov %di, (%rsi)"
loop_of show_store_4, "mov %edi, (%rsi)"
loop_of show_store_8, "mov %rdi, (%rsi)"
loop_of show_store_streaming, "movnti %rdi, (%rsi)"
loop_of show_add_to_memory, "add %rdi, (%rsi)"
loop_of show_locked_add, "lock add %rdi, (%rsi)"
loop_of show_load_flushed, "mov (%rsi), %rax", flush, lfence
loop_of show_store_flushed, "mov %rdi, (%rsi)", flush, mfence
loop_of show_prefetch_flushed, "prefetcht0 (%rsi)", flush, mfence
loop_of show_load_unmapped, "mov (%rsi), %rax", "invlpg (%rsi)", lfence
loop_of show_store_unmapped, "mov %rdi, (%rsi)", "invlpg (%rsi)", mfence
loop_of show_chase, "mov (%rsi), %rsi", , lfence
loop_of show_store_along, "mov %rdi, 8(%rsi)", , next_link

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

branch_over show_taken, "jnz show_taken_target", "test %rdi, %rdi"
branch_over show_jump, "jmp show_jump_target", nop
branch_over show_indirect_jump, "jmp *%rdx", "lea show_indirect_jump_target(%rip), %rdx"

begin show_not_taken
	test %rdi, %rdi
	nop
point show_not_taken_subject
	jz 1b
finish show_not_taken

begin show_compare_and_branch
point show_compare_and_branch_subject
	cmp $0, %rdi
	jne show_compare_and_branch_target
	int3
point show_compare_and_branch_target
finish show_compare_and_branch

begin show_load_and_branch
	test %rdi, %rdi
point show_load_and_branch_subject
	mov (%rsi), %rax
	jz 1b
finish show_load_and_branch

/* The argument is the state of a congruential generator, whose top bit decides. */
begin show_random_branch
	movabs $6364136223846793005, %rdx
	imul %rdx, %rsi
	add $1, %rsi
	nop
point show_random_branch_subject
	js show_random_branch_target
	nop
point show_random_branch_target
finish show_random_branch

begin show_call
point show_call_subject
	call show_call_target
point show_return_target
finish show_call

function show_call_target
	ret
end show_call_target

function show_multiply
1:	.rept 16
	imul %di, %ax
	.endr
	sub $1, %rdi
	jnz 1b
	ret
end show_multiply

function show_hops
	.rept HOPS
	jmp 1f
	.balign HOP_BYTES, 0xcc
1:
	.endr
	ret
end show_hops
