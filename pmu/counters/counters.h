/*
 * The core counters of one CPU. Intel's and AMD's work alike, so one driver runs both, from what
 * struct counter_caps says. Use it through pmu/event.h; this is for checks that go to the
 * registers. Every call acts on the CPU that makes it.
 */
#pragma once

#include "arch/x86/smp/apic.h"
#include "nmi/nmi.h"
#include "pmu/counters/pure/event.h"
#include "pmu/event.h"

/* An event, and the counter that it holds from open to close. */
struct counter {
	struct event event;
	uint64_t booked; /* the counter's value up to which the total is complete */
	uint64_t value_mask;
	uint32_t value_msr, rdpmc_index;
	uint32_t sign_in_high_half; /* its top bit, shifted down by 32 */
	unsigned number;
	const struct counter_payload *payload; /* NULL if a sample is only a time and an address */
	void (*capture)(uint64_t *words);      /* see payload.h */
	void *recording;  /* the recorder's state; NULL for a counter that software reloads */
	bool ip_is_exact; /* its samples name the sampled instruction */
	struct counter_event code;
};

/* What the probe found, as masks by counter number. */
struct counter_survey {
	uint64_t held;         /* firmware had enabled them, so they are left alone */
	uint64_t faulting;     /* CPUID lists them, but an access faults */
	uint64_t forgetful;    /* they do not read back what was written */
	uint64_t dead;         /* they hold a value, but do not count */
	uint64_t kept_by_host; /* in a guest: the others run at once only without it */
	uint64_t boot_status;
	bool cut_short; /* by a fault on a register that had answered before */
};

struct counter_unit {
	uint64_t usable;
	const char *absent; /* NULL if there are usable counters; else why not */
	struct counter_caps caps;
	struct counter_survey survey;
};

const struct counter_unit *counter_unit_of(unsigned cpu);
const struct counter_unit *this_counter_unit(void); /* NMI_CODE */

ALWAYS_INLINE const struct counter *counter_of(const struct event *event)
{
	return CONTAINER_OF(event, struct counter, event);
}

/* The driver moves events that are off to make room. This keeps one where it is. */
void counter_pin(struct event *event);

/* Turns every counter off and clears the status. No event may be open. */
void counters_quiesce(void);

/*
 * Sets one counter going, or with a `select` of 0 stops it, as far as its own control goes. A
 * fixed counter takes just the ring and interrupt bits.
 */
void counter_write_select(unsigned number, uint64_t select);

/* The driver's bits of the global control, where there is one. */
void counters_enable(uint64_t counters);
uint64_t counters_enabled(void);

void counters_clear_status(uint64_t counters);

/* For events that are opened from now until the test ends, an order that is not the model's. */
void counters_set_unmask_order(enum unmask_order order);

/* Whether an interrupt stops all counters, until the test ends. False if that cannot be set so. */
bool counters_set_freeze(bool freeze);
