/* A device register that may be in I/O space or in memory, as firmware decides. */
#pragma once

#include "arch/x86/cpu/instructions.h"
#include "arch/x86/memory/pages.h"
#include "lib/acpi.h"

struct device_register {
	volatile uint8_t *memory; /* NULL for a port */
	uint16_t port;
};

/* `size` bytes of registers from this one on. */
static inline struct device_register device_register_map(struct acpi_register where, size_t size)
{
	if (where.in_memory)
		return (struct device_register){
		        .memory = where.address ? map_device(where.address, size) : NULL};
	return (struct device_register){.port = where.address};
}

static inline bool device_register_exists(struct device_register base)
{
	return base.memory || base.port;
}

/* `width` is 1, 2 or 4 bytes. */
static inline uint32_t device_read(struct device_register base, unsigned offset, unsigned width)
{
	const uint16_t port = base.port + offset;

	if (!base.memory)
		return width == 1 ? inb(port) : width == 2 ? inw(port) : inl(port);
	volatile void *address = base.memory + offset;

	if (width == 1)
		return *(volatile uint8_t *)address;
	return width == 2 ? *(volatile uint16_t *)address : *(volatile uint32_t *)address;
}

static inline void device_write(struct device_register base, unsigned offset, unsigned width,
                                uint32_t value)
{
	const uint16_t port = base.port + offset;

	if (!base.memory) {
		width == 1 ? outb(port, value) : width == 2 ? outw(port, value) : outl(port, value);
		return;
	}
	volatile void *address = base.memory + offset;

	if (width == 1)
		*(volatile uint8_t *)address = value;
	else if (width == 2)
		*(volatile uint16_t *)address = value;
	else
		*(volatile uint32_t *)address = value;
}
