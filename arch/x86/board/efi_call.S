/* Calls firmware by Microsoft's convention, on another stack. */

/* uint64_t efi_call(uint64_t function, const uint64_t arguments[5], void *stack_top) */
	.text
	.globl efi_call
	.type efi_call, @function
efi_call:
	push %rbp
	mov %rsp, %rbp
	lea -48(%rdx), %rsp /* 32 bytes of shadow space, the fifth argument, and alignment */
	mov 32(%rsi), %rax
	mov %rax, 32(%rsp)
	mov (%rsi), %rcx
	mov 8(%rsi), %rdx
	mov 16(%rsi), %r8
	mov 24(%rsi), %r9
	call *%rdi
	leave
	ret
	.size efi_call, . - efi_call
