/* Delays that are planted on request, for a soak to find and explain. */
#ifndef SIM_MACHINE_DISTURBANCE_H
#define SIM_MACHINE_DISTURBANCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum disturbance_kind {
	DISTURB_SMI,
	DISTURB_NMI,
	DISTURB_THROTTLE,
	DISTURB_IDLE,
	DISTURB_STEAL,
	DISTURB_STALL,
	DISTURB_KINDS
};

/* In nanoseconds. A period of 0 is none. */
struct disturbance {
	uint64_t length, period;
};

/* Reads "KIND:LENGTH:PERIOD,...", in microseconds. Returns NULL, or what is wrong with it. */
const char *disturbances_parse(struct disturbance disturbances[DISTURB_KINDS], const char *list);

#endif
