/* A polled 16550. */
#pragma once

#include "arch/x86/memory/device_register.h"
#include "lib/console_spec.h"

struct uart {
	struct console_spec spec;
	struct device_register base;
	uint64_t patience; /* TSC ticks to wait for room */
	bool answered, stalled;
};

/*
 * Sets the UART up as 8N1 if one answers there. If none does, it can still be written to
 * blindly.
 */
bool uart_open(struct uart *uart, const struct console_spec *spec);

/* Drops the byte if the UART does not take it in time. */
void uart_put(struct uart *uart, char byte);

/* Waits until the last bit has left. */
void uart_drain(struct uart *uart);
