#include "arch/x86/console/uart.h"

enum uart_register {
	DATA,             /* THR */
	INTERRUPT_ENABLE, /* IER */
	FIFO_CONTROL,     /* FCR */
	LINE_CONTROL,     /* LCR */
	MODEM_CONTROL,    /* MCR */
	LINE_STATUS,      /* LSR */
	MODEM_STATUS,     /* MSR */
	REGISTERS = 8
};
enum {
	DIVISOR_LOW, /* DLL */
	DIVISOR_HIGH /* DLM */
};

#define FIFO_ON_AND_CLEAR 0x07
#define LINE_8N1 0x03
#define LINE_DIVISOR_LATCH 0x80 /* DLAB */
#define MODEM_DTR_RTS 0x03
#define MODEM_CTS 0x10
#define STATUS_ROOM 0x20 /* THRE */
#define STATUS_IDLE 0x40 /* TEMT */

/* In ticks, since the UART comes before the TSC's rate is known: about 1 s, and 5 ms. */
#define FIRST_PATIENCE BIT(32)
#define LEAST_PATIENCE BIT(24)

static unsigned access_width(const struct uart *uart)
{
	return uart->base.memory ? uart->spec.stride : 1;
}

static uint8_t read_register(const struct uart *uart, unsigned index)
{
	return device_read(uart->base, index * uart->spec.stride, access_width(uart));
}

static void write_register(const struct uart *uart, unsigned index, uint8_t value)
{
	device_write(uart->base, index * uart->spec.stride, access_width(uart), value);
}

/* A stalled UART is not waited for until it moves again, and each stall halves the next wait. */
static bool wait_for(struct uart *uart, uint8_t status)
{
	const uint64_t start = tsc_now();

	while (!(read_register(uart, LINE_STATUS) & status)) {
		if (uart->stalled)
			return false;
		if (tsc_now() - start > uart->patience) {
			uart->stalled = true;
			uart->patience = max_u64(uart->patience / 2, LEAST_PATIENCE);
		}
		cpu_pause();
	}
	uart->stalled = false;
	return true;
}

/* An empty port reads as all ones, and empty memory as all ones or all zeros. */
static bool answers(struct uart *uart)
{
	if (read_register(uart, LINE_STATUS) == UINT8_MAX)
		return false;
	/* Changing the line settings would garble what the boot loader is still sending. */
	if (read_register(uart, LINE_CONTROL))
		uart_drain(uart);
	write_register(uart, LINE_CONTROL, LINE_8N1);
	return read_register(uart, LINE_CONTROL) == LINE_8N1;
}

bool uart_open(struct uart *uart, const struct console_spec *spec)
{
	const struct acpi_register where = {spec->address, spec->kind == CONSOLE_MMIO};

	*uart = (struct uart){
	        .spec = *spec,
	        .base = device_register_map(where, REGISTERS * spec->stride),
	        .patience = FIRST_PATIENCE,
	};
	if (!device_register_exists(uart->base) || !answers(uart))
		return false;
	uart->answered = true;
	write_register(uart, INTERRUPT_ENABLE, 0);
	if (spec->baud) {
		const uint32_t divisor =
		        max_u64((spec->clock / 16 + spec->baud / 2) / spec->baud, 1);

		write_register(uart, LINE_CONTROL, LINE_8N1 | LINE_DIVISOR_LATCH);
		write_register(uart, DIVISOR_LOW, bits(divisor, 7, 0));
		write_register(uart, DIVISOR_HIGH, bits(divisor, 15, 8));
		write_register(uart, LINE_CONTROL, LINE_8N1);
	}
	write_register(uart, FIFO_CONTROL, FIFO_ON_AND_CLEAR);
	write_register(uart, MODEM_CONTROL, MODEM_DTR_RTS);
	return true;
}

/* A cable that has no wire for CTS must not cost the log, so one time-out ends flow control. */
static void wait_until_clear_to_send(struct uart *uart)
{
	const uint64_t start = tsc_now();

	while (uart->spec.flow_control && !(read_register(uart, MODEM_STATUS) & MODEM_CTS)) {
		uart->spec.flow_control = tsc_now() - start < FIRST_PATIENCE;
		cpu_pause();
	}
}

void uart_put(struct uart *uart, char byte)
{
	if (!device_register_exists(uart->base) || !wait_for(uart, STATUS_ROOM))
		return;
	wait_until_clear_to_send(uart);
	write_register(uart, DATA, byte);
}

void uart_drain(struct uart *uart)
{
	if (device_register_exists(uart->base))
		wait_for(uart, STATUS_IDLE);
}
