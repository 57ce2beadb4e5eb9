/* From a start-up IPI to smp_ap_main(). The first part is copied to a page below 1 MiB. */
#include "arch/x86/cpu/layout.h"

#define OFFSET(label) (label - trampoline_start)

	.section .rodata
	.globl trampoline_start, trampoline_data, trampoline_end
	.code16
trampoline_start:
	cli
	cld
	mov %cs, %ax
	mov %ax, %ds
	lgdtl OFFSET(gdt_pointer)
	mov $CR4_LONG_MODE, %eax
	mov %eax, %cr4
	mov OFFSET(page_tables), %eax
	mov %eax, %cr3
	mov $MSR_EFER, %ecx
	rdmsr
	or $EFER_LME, %eax
	wrmsr
	mov $CR0_LONG_MODE, %eax
	mov %eax, %cr0
	ljmpl *OFFSET(far_pointer)

	.code64
long_mode:
	mov $ap_entry, %rax
	jmp *%rax

	.balign 8
gdt:
	.quad 0, DESCRIPTOR_KERNEL_CODE, DESCRIPTOR_KERNEL_DATA

/* struct trampoline_data */
trampoline_data:
page_tables:
	.long 0
far_pointer:
	.long OFFSET(long_mode)
	.short KERNEL_CS
gdt_pointer:
	.short 3 * 8 - 1
	.long OFFSET(gdt)
trampoline_end:

	.text
	.type ap_entry, @function
/* CPUs start together, so each draws a ticket for its stack. */
ap_entry:
	mov ap_page_tables, %rax
	mov %rax, %cr3
	mov $1, %eax
	lock xadd %eax, ap_next_ticket
	cmp ap_stack_count, %eax
	jae 1f
	mov ap_stack_tops(, %rax, 8), %rsp
	call smp_ap_main
1:	hlt
	jmp 1b
	.size ap_entry, . - ap_entry
