/* Single instructions, as inline functions. */
#pragma once

#include "arch/x86/cpu/layout.h"
#include "lib/cpuid.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Code that runs in an NMI. `make lint` checks that it calls nothing outside its section. */
#define NMI_CODE __attribute__((section(".nmi_text")))

/* One access, which the compiler neither repeats nor drops: for data that an interrupt shares. */
#define ONCE(object) (*(volatile __typeof__(object) *)&(object))

ALWAYS_INLINE void compiler_barrier(void)
{
	asm volatile("" ::: "memory");
}

ALWAYS_INLINE struct cpuid_regs cpuid_raw(uint32_t leaf, uint32_t subleaf)
{
	struct cpuid_regs regs;

	asm volatile("cpuid"
	             : "=a"(regs.eax), "=b"(regs.ebx), "=c"(regs.ecx), "=d"(regs.edx)
	             : "a"(leaf), "c"(subleaf));
	return regs;
}

/* The instructions that give EDX:EAX clear the upper halves, so the results need no masking. */
ALWAYS_INLINE uint64_t rdmsr(uint32_t msr)
{
	uint64_t low;
	uint64_t high;

	asm volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	return high << 32 | low;
}

struct msr_halves {
	uint32_t low, high;
};

/* Two stores in place of a shift, an OR and a store: for handlers, which at most test a bit. */
ALWAYS_INLINE struct msr_halves rdmsr_to(uint32_t msr, uint64_t *value)
{
	struct msr_halves *stored = (struct msr_halves *)value;
	struct msr_halves read;

	asm volatile("rdmsr; mov %%eax, %0; mov %%edx, %1"
	             : "=m"(stored->low), "=m"(stored->high), "=&a"(read.low), "=&d"(read.high)
	             : "c"(msr));
	return read;
}

/* Likewise, two loads in place of a load, a move and a shift. */
ALWAYS_INLINE void wrmsr_from(uint32_t msr, const uint64_t *value)
{
	const struct msr_halves *halves = (const struct msr_halves *)value;

	asm volatile("wrmsr" : : "c"(msr), "a"(halves->low), "d"(halves->high) : "memory");
}

ALWAYS_INLINE void wrmsr(uint32_t msr, uint64_t value)
{
	asm volatile("wrmsr" : : "c"(msr), "a"(value), "d"(value >> 32) : "memory");
}

ALWAYS_INLINE uint64_t rdpmc(uint32_t index)
{
	uint64_t low;
	uint64_t high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return high << 32 | low;
}

ALWAYS_INLINE uint32_t rdpmc_high(uint32_t index)
{
	uint32_t high;

	asm volatile("rdpmc" : "=d"(high) : "c"(index) : "rax");
	return high;
}

/* Fenced on both sides: earlier instructions are done, and later ones have not begun. */
ALWAYS_INLINE uint64_t tsc_now(void)
{
	uint64_t low;
	uint64_t high;

	asm volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
}

ALWAYS_INLINE void cr4_set(uint64_t mask)
{
	uint64_t value;

	asm volatile("mov %%cr4, %0; or %1, %0; mov %0, %%cr4" : "=&r"(value) : "r"(mask) : "cc");
}

ALWAYS_INLINE void memory_fence(void)
{
	asm volatile("mfence" ::: "memory");
}

ALWAYS_INLINE void cache_flush_line(const void *address)
{
	asm volatile("clflush (%0)" : : "r"(address) : "memory");
}

ALWAYS_INLINE void tlb_flush_page(const void *address)
{
	asm volatile("invlpg (%0)" : : "r"(address) : "memory");
}

ALWAYS_INLINE void cpu_pause(void)
{
	asm volatile("pause" ::: "memory");
}

ALWAYS_INLINE void interrupts_on(void)
{
	asm volatile("sti" ::: "memory");
}

ALWAYS_INLINE void interrupts_off(void)
{
	asm volatile("cli" ::: "memory");
}

/* Call with interrupts off: one that is pending then ends the halt instead of preceding it. */
ALWAYS_INLINE void halt_for_interrupt(void)
{
	asm volatile("sti; hlt; cli" ::: "memory");
}

ALWAYS_INLINE _Noreturn void halt_forever(void)
{
	for (;;)
		asm volatile("cli; hlt");
}

#define PORT_ACCESSORS(suffix, type)                                   \
	ALWAYS_INLINE type in##suffix(uint16_t port)                   \
	{                                                              \
		type value;                                            \
		asm volatile("in %1, %0" : "=a"(value) : "Nd"(port));  \
		return value;                                          \
	}                                                              \
	ALWAYS_INLINE void out##suffix(uint16_t port, type value)      \
	{                                                              \
		asm volatile("out %0, %1" : : "a"(value), "Nd"(port)); \
	}

PORT_ACCESSORS(b, uint8_t)
PORT_ACCESSORS(w, uint16_t)
PORT_ACCESSORS(l, uint32_t)
