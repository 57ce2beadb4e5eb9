#include "arch/x86/board/chipset.h"

#include "arch/x86/cpu/vectors.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/apic.h"

#define PIC_FIRST 0x20
#define PIC_SECOND 0xa0
#define PIC_INITIALISE 0x11 /* ICW1 */
#define PIC_8086_MODE 0x01  /* ICW4 */
#define PIC_CASCADE_PIN 2

enum {
	IOAPIC_SELECT = 0, /* IOREGSEL */
	IOAPIC_DATA = 4    /* IOWIN */
};                         /* in 32-bit words */
#define IOAPIC_SIZE 0x20
#define IOAPIC_VERSION 0x01                  /* IOAPICVER */
#define IOAPIC_ENTRY(pin) (0x10 + 2 * (pin)) /* IOREDTBL */
#define IOAPIC_MAX_PINS 120

/*
 * It moves off the exception vectors too, since a masked PIC can still raise a spurious
 * interrupt.
 */
static void mask_pic(uint16_t port, uint8_t vector, uint8_t cascade)
{
	outb(port, PIC_INITIALISE);
	outb(port + 1, vector);
	outb(port + 1, cascade);
	outb(port + 1, PIC_8086_MODE);
	outb(port + 1, UINT8_MAX);
}

static void mask_ioapic(volatile uint32_t *ioapic)
{
	ioapic[IOAPIC_SELECT] = IOAPIC_VERSION;
	const unsigned pins = bits(ioapic[IOAPIC_DATA], 23, 16) + 1;

	for (unsigned pin = 0; pin < pins && pins <= IOAPIC_MAX_PINS; pin++) {
		ioapic[IOAPIC_SELECT] = IOAPIC_ENTRY(pin);
		const uint32_t entry = ioapic[IOAPIC_DATA];
		const uint32_t delivery = entry & APIC_DELIVERY;

		if (delivery != APIC_SMI && delivery != APIC_NMI)
			ioapic[IOAPIC_DATA] = entry | APIC_MASKED;
	}
}

void chipset_mask_interrupts(void)
{
	mask_pic(PIC_FIRST, VECTOR_PIC, BIT(PIC_CASCADE_PIN));
	mask_pic(PIC_SECOND, VECTOR_PIC + 8, PIC_CASCADE_PIN);
	for (unsigned i = 0; i < firmware_madt.ioapic_count; i++) {
		volatile uint32_t *ioapic = map_device(firmware_madt.ioapics[i], IOAPIC_SIZE);

		if (ioapic)
			mask_ioapic(ioapic);
	}
}
