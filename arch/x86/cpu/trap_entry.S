/* The stubs for untimed vectors, and the two ends of a protected call. */
#include "arch/x86/cpu/layout.h"
#include "arch/x86/cpu/vectors.h"

/* The exceptions for which the CPU pushes an error code: 8, 10-14, 17, 21, 29, 30. */
#define HAS_ERROR_CODE 0x60227d00

#define ALL_REGISTERS rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15

	.text
	.balign TRAP_STUB_SIZE
	.globl trap_stubs
	.type trap_stubs, @function
trap_stubs:
	vector = 0
	.rept VECTORS
	.balign TRAP_STUB_SIZE
	.if vector >= EXCEPTION_VECTORS
	push $0
	.elseif (HAS_ERROR_CODE >> vector & 1) == 0
	push $0
	.endif
	push $vector
	jmp save_and_dispatch
	vector = vector + 1
	.endr

save_and_dispatch:
	.irp register, ALL_REGISTERS
	push %\register
	.endr
	cld
	mov %rsp, %rdi
	call trap_dispatch
	.irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx, rax
	pop %\register
	.endr
	add $16, %rsp
	iretq
	.size trap_stubs, . - trap_stubs

/* bool resumable_call(void (*function)(void *), void *argument, struct resume_point *point) */
	.globl resumable_call
	.type resumable_call, @function
resumable_call:
	pushfq
	.irp register, rbx, rbp, r12, r13, r14, r15
	push %\register
	.endr
	mov %rsp, (%rdx)
	mov %rdi, %rax
	mov %rsi, %rdi
	call *%rax
	mov $1, %eax
	jmp 1f

/* void resume_at(const struct resume_point *point) */
	.globl resume_at
resume_at:
	mov (%rdi), %rsp
	xor %eax, %eax
1:	.irp register, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	popfq
	ret
	.size resumable_call, . - resumable_call
