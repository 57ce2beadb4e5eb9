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
	const uintptr_t address = (uintptr_t)base.memory + offset;
	const uint16_t port = base.port + offset;

	if (width == 1)
		return base.memory ? *(volatile uint8_t *)address : inb(port);
	if (width == 2)
		return base.memory ? *(volatile uint16_t *)address : inw(port);
	return base.memory ? *(volatile uint32_t *)address : inl(port);
}

static inline void device_write(struct device_register base, unsigned offset, unsigned width,
                                uint32_t value)
{
	const uintptr_t address = (uintptr_t)base.memory + offset;
	const uint16_t port = base.port + offset;

	if (base.memory && width == 1)
		*(volatile uint8_t *)address = value;
	else if (base.memory && width == 2)
		*(volatile uint16_t *)address = value;
	else if (base.memory)
		*(volatile uint32_t *)address = value;
	else if (width == 1)
		outb(port, value);
	else if (width == 2)
		outw(port, value);
	else
		outl(port, value);
}
