#include "kernel/gzip.h"

#include <stdlib.h>
#define Z_SOLO
#define ZLIB_CONST
#include <zlib.h>

#include "arch/x86/cpu/instructions.h"
#include "arch/x86/cpu/simd.h"
#include "arch/x86/memory/memory.h"

#define MSR_FS_BASE 0xc0000100 /* IA32_FS_BASE */
#define GZIP_WINDOW (16 + MAX_WBITS)

/* The library was built for Linux. These, and a canary behind FS, are all that it expects. */
_Noreturn void __stack_chk_fail(void);

void __stack_chk_fail(void)
{
	__builtin_trap();
}

void *malloc(size_t size)
{
	return memory_borrow(size);
}

void free(void *memory)
{
	(void)memory;
}

size_t gzip(const char *text, size_t length, uint8_t *output, size_t room)
{
	static uint64_t thread_block[8];
	z_stream stream = {.next_in = (const Bytef *)text, .avail_in = length, .avail_out = room};

	stream.next_out = output;
	simd_reset();
	wrmsr(MSR_FS_BASE, (uintptr_t)thread_block);
	/* An interrupt would overwrite the red zone below its stack pointer. */
	interrupts_off();
	const bool fits = deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
	                               MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK &&
	                  deflate(&stream, Z_FINISH) == Z_STREAM_END;

	interrupts_on();
	return fits ? stream.total_out : 0;
}
