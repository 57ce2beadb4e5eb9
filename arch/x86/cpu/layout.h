/* The address space, segments and control-register bits. Assembly includes this too. */
#pragma once

#define PAGE_SIZE 0x1000
#define LARGE_PAGE_SIZE 0x200000
#define HUGE_PAGE_SIZE 0x40000000

#define KERNEL_OFFSET \
	0xffffffff80000000            /* as in linker.ld; ring 3 sees the image this much lower */
#define RAM_WINDOW 0xffff800000000000 /* free RAM, at its physical address plus this */
#define RAM_WINDOW_SIZE 0x400000000000
#define DEVICE_WINDOW 0xffffc00000000000 /* MMIO and firmware tables, in the order of asking */

#define STACK_SIZE 0x8000

#define KERNEL_CS 0x08
#define KERNEL_DS 0x10
#define USER_DS 0x1b
#define USER_CS 0x23
#define TSS_SELECTOR 0x28

#define DESCRIPTOR_KERNEL_CODE 0x00af9b000000ffff
#define DESCRIPTOR_KERNEL_DATA 0x00cf93000000ffff
#define DESCRIPTOR_USER_DATA 0x00cff3000000ffff
#define DESCRIPTOR_USER_CODE 0x00affb000000ffff

#define PTE_PRESENT 0x001
#define PTE_WRITABLE 0x002
#define PTE_USER 0x004
#define PTE_WRITE_COMBINING 0x008 /* PWT */
#define PTE_UNCACHED 0x018        /* PCD, PWT */
#define PTE_ACCESSED_DIRTY 0x060
#define PTE_LARGE 0x080 /* PS */

#define CR0_LONG_MODE 0x80010033 /* PG, WP, NE, ET, MP, PE; caches on, which INIT turns off */
#define CR4_LONG_MODE 0x00000060 /* MCE, PAE */
#define CR4_PCE 0x100            /* ring 3 may use RDPMC */
#define CR4_OSFXSR 0x200
#define CR4_OSXMMEXCPT 0x400
#define CR4_OSXSAVE 0x40000
#define MSR_EFER 0xc0000080 /* IA32_EFER */
#define EFER_LME 0x100

#define RFLAGS_FIXED 0x002
#define RFLAGS_TF 0x100
#define RFLAGS_IF 0x200
