/* The GDT and TSS of each CPU, and the IDT that they share. */
#pragma once

#include <stdbool.h>

typedef void interrupt_stub(void);

/* Points every vector at trap_dispatch(). */
void idt_init(void);

/* Gives a vector its own stub; NULL gives it back to trap_dispatch(). */
void idt_set_stub(unsigned vector, interrupt_stub *stub);

/* Off its own stack an NMI in ring 0 can nest safely, where a broken machine lets it nest. */
void idt_use_nmi_stack(bool use);

/* Whether the vectors that have no stack of their own share one. They cannot nest meanwhile. */
void idt_use_trap_stack(bool use);

/* Loads all three tables on this CPU. */
void descriptors_load(void);
