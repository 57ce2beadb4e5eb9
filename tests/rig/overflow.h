/*
 * One overflow at a time, with the driver's handler out of the way. This one changes no register,
 * so a test sees what the hardware did by itself.
 */
#pragma once

#include "kernel/counting.h"

struct overflow {
	struct nmi_source source;
	struct interrupt_line *line; /* this CPU's own */
	const struct counter *counter;
	uint32_t delivery;
	bool armed; /* it counts every interrupt from the wrap to disarming */

	/* Since it was armed. The rest are of the first interrupt. */
	uint64_t interrupts;
	uint64_t overshoot; /* the counter, as the entry stub read it */
	uint32_t lvt;
};

/* `event` counts, and is off. `line` is &nmi_line or &irq_line. One at a time. */
struct overflow *overflow_open(struct event *event, struct interrupt_line *line);
void overflow_close(struct overflow *overflow);

/* Unmasks the interrupt, and starts the counter so that it overflows a short while later. */
void overflow_arm(struct overflow *overflow);

/* The same, but it leaves the APIC's entry as it is. */
void overflow_reload(struct overflow *overflow);

/* Runs a loop of known length until an interrupt has come. False if none does. */
bool overflow_wait(const struct overflow *overflow);

void overflow_disarm(struct overflow *overflow);

/* How many of the event pass between an overflow and its NMI, at least. 0 if none comes. */
uint64_t overflow_skid(enum hardware_event id);
