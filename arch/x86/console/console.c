#include "arch/x86/console/console.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/clock/wait.h"
#include "arch/x86/console/uart.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/firmware/pci.h"
#include "arch/x86/smp/watchdog.h"

#define CLASS_SERIAL 0x0700
#define LAST_16550_INTERFACE 0x06
#define BAR_IS_IO BIT(0)
#define BAR_IS_64_BIT BIT(2)
#define COMMAND_IO BIT(0)     /* I/O Space Enable */
#define COMMAND_MEMORY BIT(1) /* Memory Space Enable */

static struct uart uart;
static uint64_t pace;

/* Tables and PCI give no stride, or a wrong one, for UARTs whose registers are 32 bits wide. */
static bool open_either_stride(struct console_spec spec)
{
	if (uart_open(&uart, &spec))
		return true;
	spec.stride = spec.stride == 4 ? 1 : 4;
	return spec.kind == CONSOLE_MMIO && uart_open(&uart, &spec);
}

static bool open_pci_function(pci_function function, struct console_spec spec)
{
	const uint64_t bar = pci_read(function, PCI_BAR0);
	const bool io = bar & BAR_IS_IO;

	spec.kind = io ? CONSOLE_IO : CONSOLE_MMIO;
	spec.address = bar & (io ? MASK(15, 2) : MASK(31, 4));
	if (!io && (bar & BAR_IS_64_BIT))
		spec.address |= (uint64_t)pci_read(function, PCI_BAR0 + 4) << 32;
	if (!spec.address)
		return false;
	pci_write(function, PCI_COMMAND,
	          bits(pci_read(function, PCI_COMMAND), 15, 0) |
	                  (io ? COMMAND_IO : COMMAND_MEMORY));
	console_spec_fit_card(&spec, pci_read(function, PCI_ID));
	return open_either_stride(spec);
}

static bool open_pci(const struct console_spec *settings)
{
	for (pci_function function = pci_next(0); function != PCI_END;
	     function = pci_next(function + 1)) {
		const uint32_t class = pci_read(function, PCI_CLASS);

		if (bits(class, 31, 16) == CLASS_SERIAL &&
		    bits(class, 15, 8) <= LAST_16550_INTERFACE &&
		    open_pci_function(function, *settings))
			return true;
	}
	return false;
}

static bool open_any(const struct console_spec *settings)
{
	struct console_spec spec;

	if (acpi_parse_spcr(acpi_table("SPCR"), &spec)) {
		if (settings->baud_given)
			spec.baud = settings->baud;
		if (open_either_stride(spec))
			return true;
	}
	for (unsigned index = 0; index < CONSOLE_COM_PORTS; index++) {
		spec = console_spec_com(index);
		spec.baud = settings->baud;
		if (uart_open(&uart, &spec))
			return true;
	}
	return open_pci(settings);
}

bool console_open(const struct console_spec *wanted)
{
	const bool has_address = wanted->kind == CONSOLE_IO || wanted->kind == CONSOLE_MMIO;
	const struct console_spec last_resort = has_address ? *wanted : console_spec_com(0);

	if (has_address && uart_open(&uart, wanted))
		return true;
	if (wanted->kind == CONSOLE_PCI && open_pci(wanted))
		return true;
	/* A port that can only be written, such as a debug console, never answers. */
	if (!open_any(wanted))
		uart_open(&uart, &last_resort);
	return wanted->kind == CONSOLE_AUTO;
}

void console_open_port(const struct console_spec *wanted)
{
	const struct console_spec spec = wanted->kind == CONSOLE_IO ? *wanted : console_spec_com(0);

	uart_open(&uart, &spec);
}

bool console_answered(void)
{
	return uart.answered;
}

const char *console_name(void)
{
	static char name[64];

	snprintf(name, sizeof(name), "%s:0x%" PRIx64 ",stride=%" PRIu32 ",baud=%" PRIu32 "%s",
	         uart.spec.kind == CONSOLE_MMIO ? "mmio" : "io", uart.spec.address,
	         uart.spec.stride, uart.spec.baud, uart.spec.flow_control ? "r" : "");
	return name;
}

void console_set_pace(uint64_t bytes_per_second)
{
	pace = bytes_per_second;
}

static void write_text(const char *text)
{
	for (; *text; text++) {
		const uint64_t start = tsc_now();

		uart_put(&uart, *text);
		if (pace)
			delay_until(start + tsc_ticks(SECOND) / pace);
		watchdog_feed();
	}
}

void console_write_line(const char *line)
{
	write_text(line);
	write_text("\r\n");
}

void console_drain(void)
{
	uart_drain(&uart);
}
