#include "tests/rig/event_loops.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/apic.h"
#include "kernel/experiment.h"
#include "kernel/known_code.h"
#include "kernel/test.h"
#include "lib/random.h"
#include "nmi/nmi.h"

#define PAGES 200

/* The lines round it are there so that no prefetch of a neighbour brings it in. */
static uint64_t words[32] __attribute__((aligned(256)));
#define WORD (&words[16])

void loop_chain(uint64_t turns)
{
	asm volatile(".balign 64\n"
	             "1: .rept %c1; add %%rax, %%rax; .endr\n"
	             "sub $1, %0; jnz 1b"
	             : "+r"(turns)
	             : "i"(CHAIN_ADDITIONS)
	             : "rax", "cc");
}

void loop_untaken(uint64_t turns)
{
	asm volatile("1: .rept 3; test %0, %0; jz 2f; .endr\n"
	             "sub $1, %0; jnz 1b\n"
	             "2:"
	             : "+r"(turns)
	             :
	             : "cc");
}

void loop_coin(uint64_t turns)
{
	static uint64_t seed;

	while (turns--)
		asm volatile("test %0, %0; js 1f; nop; 1:" : : "r"(random_next(&seed)) : "cc");
}

void loop_iret(uint64_t turns)
{
	asm volatile("mov %%ss, %%ecx; mov %%cs, %%edx; lea 2f(%%rip), %%rsi\n"
	             "1: mov %%rsp, %%rax\n"
	             "push %%rcx; push %%rax; pushfq; push %%rdx; push %%rsi; iretq\n"
	             "2: sub $1, %0; jnz 1b"
	             : "+r"(turns)
	             :
	             : "rax", "rcx", "rdx", "rsi", "cc", "memory");
}

void loop_load(uint64_t turns)
{
	workload_load(turns, WORD);
}

void loop_store(uint64_t turns)
{
	workload_store(turns, WORD);
}

void loop_flushed_load(uint64_t turns)
{
	workload_miss(turns, WORD);
}

void loop_unmapped_load(uint64_t turns)
{
	while (turns--) {
		tlb_flush_page(WORD);
		(void)ONCE(*WORD);
	}
}

void loop_unmapped_store(uint64_t turns)
{
	while (turns--) {
		tlb_flush_page(WORD);
		ONCE(*WORD) = 0;
	}
}

void loop_unmapped_fetch(uint64_t turns)
{
	while (turns--) {
		tlb_flush_page(workload_spin_loop);
		workload_spin(1);
	}
}

/* All are views of one page, so no TLB can merge their entries. They are mapped once, for good. */
static const char *next_page(void)
{
	static const char *views[PAGES];
	static char *page;
	static unsigned next;

	next = (next + 1) % PAGES;
	if (!page && (page = memory_keep(PAGE_SIZE)))
		*page = (char)RETURN_OPCODE;
	if (page && !views[next])
		views[next] = map_with_page_size(page, PAGE_SIZE);
	if (!views[next])
		test_skip("needs memory for %d mappings", PAGES);
	return views[next];
}

void loop_paged_load(uint64_t turns)
{
	while (turns--)
		(void)ONCE(*next_page());
}

void loop_paged_fetch(uint64_t turns)
{
	while (turns--)
		((void (*)(void))next_page())();
}

/* No later instruction starts before the line has gone. */
ALWAYS_INLINE void flush(const void *address)
{
	cache_flush_line(address);
	asm volatile("mfence; lfence" ::: "memory");
}

void loop_flushed_store(uint64_t turns)
{
	while (turns--) {
		flush(WORD);
		ONCE(*WORD) = 0;
		memory_fence();
	}
}

void loop_flushed_fetch(uint64_t turns)
{
	while (turns--) {
		flush(workload_spin_loop);
		workload_spin(1);
	}
}

void loop_flushed_prefetch(uint64_t turns)
{
	while (turns--) {
		flush(WORD);
		asm volatile("prefetcht0 %0" : : "m"(*WORD));
	}
}

void loop_interrupt(uint64_t turns)
{
	const volatile uint64_t *delivered = &THIS_CPU_POINTER(irq_line)->delivered;

	while (turns--) {
		const uint64_t before = *delivered;

		apic_send(this_cpu()->apic_id, VECTOR_TIMED);
		if (!WAIT_UNTIL(*delivered != before, INTERRUPT_TIMEOUT))
			return;
	}
}
