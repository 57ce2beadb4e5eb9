/*
 * From the boot loader's 32-bit protected mode to boot_main() at the linked address.
 * The image can be anywhere, so until the last jump %ebp holds its physical address.
 */
#include "arch/x86/cpu/layout.h"

#define AT(symbol) (symbol - image_base)(%ebp)
#define TABLE (PTE_PRESENT | PTE_WRITABLE)

#define MULTIBOOT2_MAGIC 0xe85250d6
#define COM1 0x3f8

	.section .multiboot2, "ax"
	.balign 8
image_base:
	.long MULTIBOOT2_MAGIC, 0, header_end - image_base
	.long -(MULTIBOOT2_MAGIC + (header_end - image_base))
	/* Relocatable: at a fixed address GRUB would load it over UEFI's own memory. */
	.short 10, 0
	.long 24, LARGE_PAGE_SIZE, 0xffffffff, LARGE_PAGE_SIZE, 1
	/* Optional console flags: needs no console, and takes a text mode if there is one. */
	.short 4, 1
	.long 12, 2, 0
	/* Optional framebuffer, in any mode: UEFI has no text mode. */
	.short 5, 1
	.long 20, 0, 0, 32, 0
	.short 0, 0
	.long 8
header_end:

	.code32
	.globl multiboot2_entry
multiboot2_entry:
	cli
	lea 8(%ebx), %esp /* no stack yet; the information's second word is reserved */
	call 1f
1:	pop %ebp
	sub $(1b - image_base), %ebp
	jmp common_entry

pvh_entry:
	cli
	mov $(image_base - KERNEL_OFFSET), %ebp

common_entry:
	cld
	mov %ebx, %esi
	mov $0x80000001, %eax
	cpuid
	bt $29, %edx
	jnc no_long_mode

	mov $(image_end - KERNEL_OFFSET), %ecx
	mov $(bss_start - KERNEL_OFFSET), %edi
	sub %edi, %ecx
	shr $2, %ecx
	sub $(image_base - KERNEL_OFFSET), %edi
	add %ebp, %edi
	xor %eax, %eax
	rep stosl

	/* From here on %ebx turns a symbol's link-time load address into its real one. */
	mov %ebp, %ebx
	sub $(image_base - KERNEL_OFFSET), %ebx
#define LOADED(symbol) (symbol - KERNEL_OFFSET)(%ebx)

	/* The first 4 GiB, at address 0 and in the RAM window. */
	lea LOADED(low_directories), %edi
	mov $(TABLE | PTE_LARGE), %eax
2:	mov %eax, (%edi)
	add $8, %edi
	add $LARGE_PAGE_SIZE, %eax
	jnc 2b
	.irp gib, 0, 1, 2, 3
	lea LOADED(low_directories + \gib * PAGE_SIZE + TABLE), %eax
	mov %eax, LOADED(low_pointers + \gib * 8)
	.endr
	lea LOADED(low_pointers + TABLE), %eax
	mov %eax, LOADED(boot_root)
	mov %eax, LOADED(boot_root + (RAM_WINDOW >> 39 & 511) * 8)

	/* The image, at its linked address. */
	lea (TABLE | PTE_LARGE)(%ebp), %eax
	mov %eax, LOADED(image_directory + 8)
	lea LOADED(image_directory + TABLE), %eax
	mov %eax, LOADED(image_pointers + (KERNEL_OFFSET >> 30 & 511) * 8)
	lea LOADED(image_pointers + TABLE), %eax
	mov %eax, LOADED(boot_root + 511 * 8)

	lea LOADED(boot_stack_top), %esp
	lea AT(boot_gdt), %eax
	push %eax
	pushw $(boot_gdt_end - boot_gdt - 1)
	lgdt (%esp)

	mov $CR4_LONG_MODE, %eax
	mov %eax, %cr4
	lea LOADED(boot_root), %eax
	mov %eax, %cr3
	mov $MSR_EFER, %ecx
	rdmsr
	or $EFER_LME, %eax
	wrmsr
	mov $CR0_LONG_MODE, %eax
	mov %eax, %cr0
	lea AT(long_mode), %eax
	push $KERNEL_CS
	push %eax
	lret

no_long_mode:
	lea AT(no_long_mode_message), %esi
3:	mov $(COM1 + 5), %dx
	mov $0x10000, %ecx
4:	in %dx, %al
	test $0x20, %al
	loopz 4b
	mov $COM1, %dx
	lodsb
	out %al, %dx
	cmp $'\n', %al
	jne 3b
5:	hlt
	jmp 5b

	.code64
long_mode:
	mov %esi, %edi
	mov %ebp, %esi
	mov $boot_stack_top, %rsp
	mov $boot_main, %rax
	call *%rax

no_long_mode_message:
	.ascii "pmuscope needs a 64-bit CPU\r\n"

	.balign 8
boot_gdt:
	.quad 0, DESCRIPTOR_KERNEL_CODE, DESCRIPTOR_KERNEL_DATA
boot_gdt_end:

	/* XEN_ELFNOTE_PHYS32_ENTRY. QEMU finds it only if it is aligned to 4. */
	.section .note.pvh, "a", @note
	.balign 4
	.long 4, 4, 18
	.asciz "Xen"
	.long pvh_entry - KERNEL_OFFSET

	.bss
	.balign PAGE_SIZE
boot_root:
	.skip PAGE_SIZE
low_pointers:
	.skip PAGE_SIZE
low_directories:
	.skip 4 * PAGE_SIZE
image_pointers:
	.skip PAGE_SIZE
image_directory:
	.skip PAGE_SIZE
	.skip STACK_SIZE
boot_stack_top:
