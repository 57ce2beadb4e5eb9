/* Between the files of the IBS driver. */
#pragma once

#include "pmu/ibs/ibs.h"

/* event.period.armed is 0 while the engine holds nothing that is still to be booked. */
struct ibs_event {
	struct event event;
	struct nmi_source source;
	uint64_t arming; /* the control word for the current period */
	struct ibs_request request;
	uint64_t highest_read;
};

extern const struct pmu_ops ibs_ops;

/* Finds this CPU's LVT entry, or on family 10h assigns it. NULL, or why it cannot. */
const char *ibs_find_interrupt(void);

/* One with no test for a quirk, where the CPU and the event allow it. */
nmi_poll *ibs_handler_for(const struct ibs_event *ibs);

/* Turns an engine off and clears its status. `control` is its control word as last read. */
void ibs_disable(const struct ibs_engine *engine, uint64_t control);

/* Starts an engine that is off, on the next piece of its period. */
void ibs_arm(struct ibs_event *ibs);
