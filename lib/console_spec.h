/* Where the console UART is, as `console=` and the SPCR table give it. */
#pragma once

#include "lib/error.h"

#define CONSOLE_DEFAULT_BAUD 115200
#define CONSOLE_STANDARD_CLOCK 1843200
#define CONSOLE_COM_PORTS 4

enum console_kind {
	CONSOLE_AUTO,
	CONSOLE_IO,
	CONSOLE_MMIO,
	CONSOLE_PCI, /* the first 16550 on PCI */
};

struct console_spec {
	enum console_kind kind;
	uint64_t address;
	uint32_t stride;   /* bytes between registers, and the width of an MMIO access */
	uint32_t baud;     /* 0: keep the rate that firmware set */
	uint32_t clock;    /* the UART's input clock, in Hz */
	bool baud_given;   /* by the user, so it outranks the SPCR's */
	bool flow_control; /* RTS/CTS */
};

/* COM1 is index 0. */
struct console_spec console_spec_com(unsigned index);

/*
 * auto, pci, com1 to com4, io:ADDRESS or mmio:ADDRESS, then any of ,stride=N ,baud=N ,clock=HZ.
 * Or as Linux's console=, earlycon= and earlyprintk= name a 16550. On failure *spec is unchanged.
 */
bool console_spec_parse(struct console_spec *spec, const char *text, struct error *error);

/* Moves a spec from BAR 0 of a PCI card, by its device and vendor IDs, to the card's first UART. */
void console_spec_fit_card(struct console_spec *spec, uint32_t pci_id);
