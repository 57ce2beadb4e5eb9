#include "arch/x86/cpu/descriptors.h"

#include "arch/x86/cpu/instructions.h"
#include "arch/x86/cpu/per_cpu.h"
#include "arch/x86/cpu/vectors.h"

#define IST_STACK_SIZE 0x2000
#define GATE_INTERRUPT 0x8e          /* P, and the type of a 64-bit interrupt gate */
#define GATE_FROM_RING_3 0x60        /* DPL */
#define TSS_AVAILABLE UINT64_C(0x89) /* P, and the type of an available 64-bit TSS */

/* Index 0 is the stack for an interrupt from ring 3; the others are IST numbers. */
enum stack {
	STACK_FROM_USER,
	STACK_NMI,
	STACK_FATAL,
	STACK_TRAP,
	STACKS
};

struct tss {
	uint32_t reserved;
	uint64_t ring_stacks[3];
	uint64_t interrupt_stacks[8]; /* from 1 */
	uint8_t reserved_too[10];
	uint16_t io_map;
} __attribute__((packed));

struct gate {
	uint16_t offset_low, selector;
	uint8_t stack, type;
	uint16_t offset_middle;
	uint64_t offset_high;
};

struct table_pointer {
	uint16_t limit;
	const void *base;
} __attribute__((packed));

struct cpu_tables {
	uint8_t stacks[STACKS][IST_STACK_SIZE];
	struct tss tss;
	uint64_t gdt[TSS_SELECTOR / 8 + 2];
} __attribute__((aligned(64)));

extern const char trap_stubs[VECTORS][TRAP_STUB_SIZE];

static struct gate idt[VECTORS] __attribute__((aligned(PAGE_SIZE)));
static PER_CPU struct cpu_tables cpu_tables;

static uint8_t ist_of(unsigned vector)
{
	if (vector == VECTOR_NMI)
		return STACK_NMI;
	return vector == VECTOR_DOUBLE_FAULT || vector == VECTOR_MACHINE_CHECK ? STACK_FATAL : 0;
}

void idt_set_stub(unsigned vector, interrupt_stub *stub)
{
	const uintptr_t address = (uintptr_t)stub ?: (uintptr_t)trap_stubs[vector];

	idt[vector] = (struct gate){
	        .offset_low = bits(address, 15, 0),
	        .offset_middle = bits(address, 31, 16),
	        .offset_high = bits(address, 63, 32),
	        .selector = KERNEL_CS,
	        .stack = ist_of(vector),
	        .type = GATE_INTERRUPT | (vector == VECTOR_USER_RETURN ? GATE_FROM_RING_3 : 0),
	};
}

void idt_use_nmi_stack(bool use)
{
	idt[VECTOR_NMI].stack = use ? STACK_NMI : 0;
}

void idt_use_trap_stack(bool use)
{
	for (unsigned vector = 0; vector < VECTORS; vector++)
		if (!ist_of(vector))
			idt[vector].stack = use ? STACK_TRAP : 0;
}

void idt_init(void)
{
	for (unsigned vector = 0; vector < VECTORS; vector++)
		idt_set_stub(vector, NULL);
}

static void fill_tables(struct cpu_tables *tables)
{
	const uintptr_t tss = (uintptr_t)&tables->tss;

	tables->tss.ring_stacks[0] = (uintptr_t)tables->stacks[STACK_FROM_USER] + IST_STACK_SIZE;
	for (enum stack stack = STACK_NMI; stack < STACKS; stack++)
		tables->tss.interrupt_stacks[stack] =
		        (uintptr_t)tables->stacks[stack] + IST_STACK_SIZE;
	tables->tss.io_map = sizeof(tables->tss);

	tables->gdt[KERNEL_CS / 8] = DESCRIPTOR_KERNEL_CODE;
	tables->gdt[KERNEL_DS / 8] = DESCRIPTOR_KERNEL_DATA;
	tables->gdt[USER_DS / 8] = DESCRIPTOR_USER_DATA;
	tables->gdt[USER_CS / 8] = DESCRIPTOR_USER_CODE;
	tables->gdt[TSS_SELECTOR / 8] = (sizeof(tables->tss) - 1) | bits(tss, 23, 0) << 16 |
	                                TSS_AVAILABLE << 40 | bits(tss, 31, 24) << 56;
	tables->gdt[TSS_SELECTOR / 8 + 1] = bits(tss, 63, 32);
}

void descriptors_load(void)
{
	struct cpu_tables *tables = THIS_CPU_POINTER(cpu_tables);
	const struct table_pointer gdt_pointer = {sizeof(tables->gdt) - 1, tables->gdt};
	const struct table_pointer idt_pointer = {sizeof(idt) - 1, idt};

	fill_tables(tables);
	/* CS already holds KERNEL_CS, with the same descriptor. */
	asm volatile("lgdt %0; mov %2, %%ss; mov %2, %%ds; mov %2, %%es; ltr %w3; lidt %1"
	             :
	             : "m"(gdt_pointer), "m"(idt_pointer), "r"(KERNEL_DS), "r"(TSS_SELECTOR)
	             : "memory");
}
