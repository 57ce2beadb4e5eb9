/* A soak's values above its threshold: what caused each, and keeping the worst of them. */
#pragma once

#include "lib/bits.h"

enum cause {
	CAUSE_SMI,
	CAUSE_NMI,
	CAUSE_THROTTLE,
	CAUSE_IDLE,
	CAUSE_STEAL,
	CAUSE_UNKNOWN,
	CAUSES
};

extern const char *const cause_names[CAUSES];

/* What happened on the CPU from just before a value to just after. What it cannot count is 0. */
struct evidence {
	uint64_t smis;
	uint64_t nmis;      /* that the soak did not send */
	uint64_t steal;     /* ticks for which a hypervisor ran something else */
	uint64_t throttles; /* times that thermal or power throttling began or ended */
	uint64_t throttled; /* the status bits of IA32_THERM_STATUS afterwards */
	uint64_t aperf, mperf;
	uint64_t deep_idle; /* residency in the core's C3, C6 and C7 */
	uint64_t stopped;   /* ticks of the value itself in which MPERF stood still */
};

struct outlier {
	uint64_t tsc, ticks; /* when it began, and the value */
	struct evidence evidence;
	unsigned cpu;
	enum cause cause;
	bool compared; /* with the other CPUs, which gave the next two */
	unsigned others_watching, others_stalled;
};

enum cause outlier_cause(uint64_t ticks, const struct evidence *evidence);

/* The worst outliers that have not been printed yet, in no order. */
struct outlier_store {
	struct outlier *items;
	size_t count, room;
};

/* In a full store, the least of them all is lost. */
void outlier_keep(struct outlier_store *store, const struct outlier *outlier);

/* Removes those whose `ticks` has been set to 0. */
void outlier_sweep(struct outlier_store *store);
