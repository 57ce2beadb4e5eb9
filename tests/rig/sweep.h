/*
 * The race sweep. It single-steps start, stop and read, and at each instruction boundary in turn
 * lets the hardware overflow, or delivers a late NMI or a foreign one. It needs no simulator.
 */
#pragma once

#include "pmu/event.h"

#define SWEEP_MAX_SOURCES 3

struct sweep_source {
	struct event_attr attr; /* the sweep chooses the period and the ring */
	unsigned lvt;           /* the APIC register that carries its interrupt */
	uint64_t longest;       /* the longest period that it can be armed with in one piece */
	/* Both ask the hardware, not the driver. */
	bool (*enabled)(struct event *event);
	bool (*overflowed)(struct event *event);
	/*
	 * Optional: leaves an overflow flag set while the event is off, as earlier software
	 * might.
	 */
	void (*leave_stale_overflow)(struct event *event);
	/* The entry then stays masked until a held NMI is sent, as after Intel's own interrupt. */
	bool handler_unmasks;
};

/*
 * With several sources, all overflow together and share their NMIs; a core counter goes first.
 * Reports a `sweeps` row.
 */
void sweep_run(const struct sweep_source *sources, size_t count);
