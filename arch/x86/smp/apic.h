/* The local APIC, in xAPIC or x2APIC mode. Registers are named by their xAPIC offsets. */
#pragma once

#include "arch/x86/cpu/instructions.h"
#include "lib/options.h"

#define APIC_ID 0x020
#define APIC_VERSION 0x030
#define APIC_EOI 0x0b0
#define APIC_COMMAND 0x300 /* ICR */
#define APIC_LVT_TIMER 0x320
#define APIC_LVT_PERFORMANCE 0x340                /* LVT Performance Monitoring Counters */
#define APIC_TIMER_INITIAL 0x380                  /* Initial Count Register */
#define APIC_TIMER_CURRENT 0x390                  /* Current Count Register */
#define APIC_TIMER_DIVIDE 0x3e0                   /* Divide Configuration Register */
#define APIC_EXTENDED_LVT(n) (0x500 + 0x10 * (n)) /* AMD's Extended Interrupt LVT */

/* For an LVT entry or an IPI. A fixed interrupt is just its vector. */
#define APIC_DELIVERY MASK(10, 8) /* Delivery Mode */
#define APIC_SMI 0x200
#define APIC_NMI 0x400
#define APIC_INIT 0x500
#define APIC_STARTUP 0x600
#define APIC_ASSERT 0x4000 /* Level */
#define APIC_MASKED 0x10000

#define X2APIC_MSR(offset) (0x800 + ((offset) >> 4))

extern volatile uint32_t *xapic_registers; /* NULL in x2APIC mode */
extern uint64_t apic_stray_interrupts;     /* on vectors with no handler, on all CPUs */

ALWAYS_INLINE uint32_t apic_read(unsigned offset)
{
	return xapic_registers ? xapic_registers[offset / 4] : (uint32_t)rdmsr(X2APIC_MSR(offset));
}

ALWAYS_INLINE void apic_write(unsigned offset, uint32_t value)
{
	if (xapic_registers)
		xapic_registers[offset / 4] = value;
	else
		wrmsr(X2APIC_MSR(offset), value);
}

ALWAYS_INLINE void apic_eoi(void)
{
	apic_write(APIC_EOI, 0);
}

/* Picks the mode for all CPUs. False if there is no APIC. */
bool apic_choose_mode(enum apic_choice choice);

/* Puts this CPU's APIC in that mode, and returns its id. */
uint32_t apic_enter_mode(void);

/* Enables this CPU's APIC with every source masked, but for outside NMIs on the boot CPU. */
void apic_init(void);

/* Whether an IPI can name this id in the chosen mode. */
bool apic_can_reach(uint32_t apic_id);

/* How many extended LVT entries this CPU has. */
unsigned apic_extended_lvts(void);

/* Masks every local source of NMIs. */
void apic_silence_nmis(void);

/*
 * Sends an IPI, to this CPU too by its own id: an NMI by the "self" shorthand is invalid.
 * Returns the TSC just before the write that sends it.
 */
uint64_t apic_send(uint32_t apic_id, uint32_t delivery);
