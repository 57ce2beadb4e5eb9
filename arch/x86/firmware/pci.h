/* PCI configuration space of segment 0, through ports 0xCF8 and 0xCFC. One CPU at a time. */
#pragma once

#include "lib/bits.h"

#define PCI_ID 0x00 /* device in 31:16, vendor in 15:0 */
#define PCI_COMMAND 0x04
#define PCI_CLASS 0x08
#define PCI_BAR0 0x10

/* Bus in 15:8, device in 7:3, function in 2:0. */
typedef uint32_t pci_function;

#define PCI_FUNCTION(bus, device, function) \
	((pci_function)((bus) << 8 | (device) << 3 | (function)))
#define PCI_END PCI_FUNCTION(256, 0, 0)

/* Offsets from 0x100 up work only on AMD, and only while NB_CFG bit 46 is set. */
uint32_t pci_read(pci_function function, unsigned offset);
void pci_write(pci_function function, unsigned offset, uint32_t value);

/* The first function that exists, from this one on; else PCI_END. */
pci_function pci_next(pci_function from);
