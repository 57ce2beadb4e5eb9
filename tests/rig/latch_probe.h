/* A probe whose handler sends its own CPU more NMIs, and lingers while they arrive. */
#pragma once

#include "tests/rig/probe.h"

struct latch_probe {
	struct probe probe;
	unsigned resends;        /* by the next handler */
	uint64_t linger;         /* TSC ticks */
	uint64_t first_exit_tsc; /* of the handler that resent */
	unsigned depth, greatest_depth;
};

/*
 * Until the test ends, NMIs stay on the interrupted stack, so that nesting shows and does no
 * harm.
 */
struct latch_probe *latch_probe_attach(uint64_t linger_microseconds);

/*
 * Sends one NMI, whose handler sends `resends` more. Waits for two handlers, and claims any
 * number.
 */
bool latch_probe_fire(struct latch_probe *latch, unsigned resends);
