/*
 * The core counters of one CPU. Intel's and AMD's work alike, so one driver runs both, from what
 * struct counter_caps says. Use it through pmu/event.h; this is for its own files and for tests
 * that go to the registers. Every call acts on the CPU that makes it.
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
	unsigned number;
	struct counter_event code;
};

/* What the probe found, as masks by counter number. */
struct counter_survey {
	uint64_t held;      /* firmware had enabled them, so they are left alone */
	uint64_t faulting;  /* CPUID lists them, but an access faults */
	uint64_t forgetful; /* they do not read back what was written */
	uint64_t dead;      /* they hold a value, but do not count */
	uint64_t boot_status;
};

struct counter_unit {
	struct nmi_source source;
	unsigned (*poll_counters)(struct nmi_source *source, const struct iret_frame *interrupted);
	/*
	 * The handler reads these and never writes them, so code that it interrupts can change one
	 * and then bring the register into line.
	 */
	uint64_t enabled;  /* the global control */
	uint64_t sampling; /* the counters that the handler serves */
	uint32_t lvt;
	enum unmask_order unmask;
	/* Where a single counter samples and needs nothing special, it has a short path. */
	struct counter *lone;
	uint64_t lone_status;

	struct counter *holders[COUNTER_NUMBERS];
	struct counter *offcore_holders[OFFCORE_REGISTERS];
	uint64_t fixed_control;
	uint64_t firmware_enabled, firmware_fixed_control;
	uint64_t usable;
	const char *absent; /* NULL if there are usable counters; else why not */
	struct counter_caps caps;
	struct counter_survey survey;
};

extern struct counter_unit counter_unit; /* per CPU */

static inline struct counter_unit *this_counter_unit(void)
{
	return THIS_CPU_POINTER(counter_unit);
}

ALWAYS_INLINE struct counter *counter_of(struct event *event)
{
	return CONTAINER_OF(event, struct counter, event);
}

static inline const struct counter_unit *counter_unit_of(unsigned cpu)
{
	return PER_CPU_POINTER(counter_unit, cpu);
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

/* Sets the driver's bits of the global control, where there is one. */
void counters_enable(uint64_t counters);
uint64_t counters_enabled(void);
void counters_clear_status(uint64_t counters);

/* Chooses the handler. Until the next quiesce, a test can try an order that is not the model's. */
void counters_set_unmask_order(enum unmask_order order);

/* Whether an interrupt stops all counters. False if that cannot be set so. Quiescing ends it. */
bool counters_set_freeze(bool freeze);

/* Between the driver's files. */
bool counter_open(struct event *event, struct error *error);
void counter_close(struct event *event);
void counter_start(struct event *leader);
void counter_stop(struct event *leader);
uint64_t counter_read(struct event *event);
void counter_poll(struct event *event);
void counter_choose_handler(struct counter_unit *unit);

#define NO_LONE_STATUS UINT64_MAX

ALWAYS_INLINE void counter_book(struct counter *counter, uint64_t value)
{
	period_book(&counter->event.period, (value - counter->booked) & counter->value_mask);
	counter->booked = value;
}

/* Loads the counter so that it overflows after the next piece of its period. */
ALWAYS_INLINE void counter_arm(struct counter *counter)
{
	counter->booked = -period_next(&counter->event.period) & counter->value_mask;
	wrmsr(counter->value_msr, counter->booked);
}

/* The odd counter of a pair holds the bits above the even one's. */
ALWAYS_INLINE void counter_load_pair(const struct counter *counter)
{
	if (counter->code.paired)
		wrmsr(counter->value_msr + 2, counter->event.sampling ? AMD_MERGE_PRELOAD : 0);
}
