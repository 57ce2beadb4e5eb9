/* An NMI leaves the interrupted code's registers as they were. */
#include <inttypes.h>

#include "arch/x86/smp/apic.h"
#include "kernel/test.h"
#include "lib/random.h"
#include "tests/rig/probe.h"

#define ROUNDS 20
#define RFLAGS_DF BIT(10)
#define POLL_LIMIT 100000000

/* In the order in which hold_registers() loads and stores them. */
enum {
	RAX,
	RCX,
	RDX,
	RDI,
	RBX,
	RBP,
	RSI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	REGISTERS
};

static const char *const names[REGISTERS] = {"RAX", "RCX", "RDX", "RDI", "RBX", "RBP", "RSI", "R8",
                                             "R9",  "R10", "R11", "R12", "R13", "R14", "R15"};

static struct {
	uint64_t registers[REGISTERS];
	uint64_t rflags;
	uint64_t polls_left;
	uint64_t by_msr;
	uint64_t interrupted;
} held;

/* The send is part of the stretch, so the NMI cannot come before the registers are loaded. */
static void hold_registers(void)
{
#define EACH \
	".irp register, rax, rcx, rdx, rdi, rbx, rbp, rsi, r8, r9, r10, r11, r12, r13, r14, r15\n"
	asm volatile("push %%rbp\n"
	             "offset = 0\n" EACH "mov offset + %[registers], %%\\register\n"
	             "offset = offset + 8\n"
	             ".endr\n"
	             "std\n"
	             "cmpq $0, %[by_msr]; je 1f\n"
	             "wrmsr; jmp 2f\n"
	             "1: mov %%eax, (%%rdi)\n"
	             "2: cmpq $0, %[interrupted]; jne 3f\n"
	             "decq %[polls_left]; jnz 2b\n"
	             "3: pushfq; popq %[rflags]\n"
	             "cld\n"
	             "offset = 0\n" EACH "mov %%\\register, offset + %[registers]\n"
	             "offset = offset + 8\n"
	             ".endr\n"
	             "pop %%rbp"
	             : [registers] "+o"(held.registers), [rflags] "=m"(held.rflags),
	               [polls_left] "+m"(held.polls_left)
	             : [by_msr] "m"(held.by_msr), [interrupted] "m"(held.interrupted)
	             : "rax", "rcx", "rdx", "rdi", "rbx", "rsi", "r8", "r9", "r10", "r11", "r12",
	               "r13", "r14", "r15", "cc", "memory");
}

/* Spoils every register that a C function may. */
NMI_CODE static unsigned poll(struct nmi_source *source, const struct iret_frame *interrupted)
{
	const unsigned claimed = probe_poll(source, interrupted);

	held.interrupted |= claimed;
	asm volatile(".irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
	             "mov $-1, %%\\register\n"
	             ".endr" ::
	                     : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11");
	return claimed;
}

/* Random values, but for the parts that the send needs. */
static void choose_values(uint64_t values[REGISTERS], uint64_t *seed)
{
	for (int i = 0; i < REGISTERS; i++)
		values[i] = random_next(seed);
	values[RAX] = values[RAX] << 32 | APIC_NMI | APIC_ASSERT;
	if (xapic_registers) {
		values[RDI] = (uintptr_t)&xapic_registers[APIC_COMMAND / 4];
		return;
	}
	values[RCX] = values[RCX] << 32 | X2APIC_MSR(APIC_COMMAND);
	values[RDX] = values[RDX] << 32 | this_cpu()->apic_id;
}

CHECK(nmi_registers, .name = "nmi.registers",
      .about = "The general registers and the direction flag survive an NMI")
{
	struct probe *probe = test_memory(sizeof(*probe));
	uint64_t values[REGISTERS];
	uint64_t seed = 1;

	probe_attach_as(probe, &nmi_line, poll);
	/* This also leaves the xAPIC's destination register naming this CPU. */
	probe_send(probe);
	REQUIRE(probe_wait(probe), "the NMI never came");
	for (int round = 0; round < ROUNDS; round++) {
		choose_values(values, &seed);
		held = (__typeof__(held)){.polls_left = POLL_LIMIT, .by_msr = !xapic_registers};
		memcpy(held.registers, values, sizeof(values));
		probe_expect(probe);
		hold_registers();
		REQUIRE(held.interrupted, "the NMI never came");
		REQUIRE(held.rflags & RFLAGS_DF, "the direction flag was lost");
		for (int i = 0; i < REGISTERS; i++)
			REQUIRE(held.registers[i] == values[i],
			        "%s changed from 0x%" PRIx64 " to 0x%" PRIx64, names[i], values[i],
			        held.registers[i]);
	}
}
