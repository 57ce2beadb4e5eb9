/* What the user's code and its newlib expect of a system. It is linked into each code module. */
#include <elf.h>
#include <errno.h>
#include <malloc.h>
#include <reent.h>
#include <stdlib.h>

#include "lib/code_module.h"

#define THREAD_BLOCK_SIZE 4096 /* the stack protector's canary is in it */
#define STACK_CANARY UINT64_C(0x9e3779b97f4a7c00)
#define CANARY_WORD 5

/* The user's own definition of any of these wins. */
#define WEAK __attribute__((weak))

extern const struct code_link pmuscope_link;
/* The linker defines these. */
extern const Elf64_Ehdr __ehdr_start;
extern const Elf64_Rela __rela_iplt_start[], __rela_iplt_end[];
extern void (*const __init_array_start[])(void), (*const __init_array_end[])(void);

void pmuscope_start(void);

static uintptr_t heap_break;

static void start_thread(void)
{
	const Elf64_Phdr *segments =
	        (const void *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
	uint64_t *block = (uint64_t *)pmuscope_link.thread_pointer;

	block[0] = (uintptr_t)block;
	block[CANARY_WORD] = STACK_CANARY;
	for (const Elf64_Phdr *each = segments; each < segments + __ehdr_start.e_phnum; each++) {
		if (each->p_type != PT_TLS)
			continue;
		char *variables = (char *)block - align_up(each->p_memsz, each->p_align);

		memset(variables, 0, each->p_memsz);
		memcpy(variables, (const void *)each->p_vaddr, each->p_filesz);
	}
}

void pmuscope_start(void)
{
	heap_break = pmuscope_link.thread_pointer + THREAD_BLOCK_SIZE;
	start_thread();
	/* Functions that choose their own code by the CPU, as target_clones makes them. */
	for (const Elf64_Rela *each = __rela_iplt_start; each != __rela_iplt_end; each++)
		*(uint64_t *)each->r_offset = ((uint64_t(*)(void))each->r_addend)();
	for (void (*const *each)(void) = __init_array_start; each != __init_array_end; each++)
		(*each)();
}

void *_sbrk_r(struct _reent *reent, ptrdiff_t increment)
{
	if (increment > (ptrdiff_t)(pmuscope_link.heap_end - heap_break)) {
		reent->_errno = ENOMEM;
		return (void *)-1;
	}
	heap_break += increment;
	return (void *)(heap_break - increment);
}

WEAK void *aligned_alloc(size_t alignment, size_t size)
{
	return memalign(alignment, size);
}

WEAK int posix_memalign(void **memory, size_t alignment, size_t size)
{
	*memory = memalign(alignment, size);
	return *memory ? 0 : ENOMEM;
}

/* An object that was compiled with glibc's headers calls this for errno. */
int *__errno_location(void);

WEAK int *__errno_location(void)
{
	return &errno;
}

/* These end the benchmark with a fault, whose message names them. */
#define TRAP(name)                                                            \
	asm(".section .text." #name ", \"ax\"; .weak " #name "; .type " #name \
	    ", @function\n" #name ": ud2; .size " #name ", 2; .previous")

TRAP(abort);
TRAP(exit);
TRAP(__assert_func);
TRAP(__assert_fail);
TRAP(__stack_chk_fail);

/* Newlib 4.5's state points to the standard streams, which nothing here uses. */
__FILE __sf[3];
