#include "arch/x86/firmware/pci.h"

#include "arch/x86/cpu/instructions.h"

#define PORT_ADDRESS 0xcf8 /* CONFIG_ADDRESS */
#define PORT_DATA 0xcfc    /* CONFIG_DATA */
#define ADDRESS_ENABLE BIT(31)
#define PCI_HEADER 0x0c /* Header Type is bits 23:16 */
#define HEADER_MULTIFUNCTION BIT(23)
#define FUNCTIONS_PER_DEVICE 8

static void select_register(pci_function function, unsigned offset)
{
	outl(PORT_ADDRESS,
	     ADDRESS_ENABLE | bits(offset, 11, 8) << 24 | function << 8 | (offset & 0xfc));
}

uint32_t pci_read(pci_function function, unsigned offset)
{
	select_register(function, offset);
	return inl(PORT_DATA);
}

void pci_write(pci_function function, unsigned offset, uint32_t value)
{
	select_register(function, offset);
	outl(PORT_DATA, value);
}

static bool exists(pci_function function)
{
	const uint16_t vendor = pci_read(function, PCI_ID);

	return vendor && vendor != UINT16_MAX;
}

pci_function pci_next(pci_function from)
{
	while (from < PCI_END) {
		const pci_function first = align_down(from, FUNCTIONS_PER_DEVICE);

		/* A device with one function can answer for all eight. */
		if (!exists(first) ||
		    (from != first && !(pci_read(first, PCI_HEADER) & HEADER_MULTIFUNCTION)))
			from = first + FUNCTIONS_PER_DEVICE;
		else if (exists(from))
			return from;
		else
			from++;
	}
	return PCI_END;
}
