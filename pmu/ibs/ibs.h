/* The IBS driver: the PMUs ibs_fetch and ibs_op. A sample's words are its registers, raw. */
#pragma once

#include "nmi/nmi.h"
#include "pmu/event.h"
#include "pmu/ibs/pure/control.h"

struct ibs_event;

/* What differs between the two engines. */
struct ibs_engine {
	struct pmu pmu;
	uint64_t feature;
	uint32_t control_msr, control2_msr;
	uint64_t enable, valid, period_bits; /* in the control word */
	size_t registers;
	bool (*request)(const struct ibs_caps *caps, const struct event_attr *attr,
	                struct ibs_request *request, struct period *period, struct error *error);
	uint64_t (*count)(const struct ibs_caps *caps, uint64_t control);
	/* Picks the handler: one with no test for a quirk, where the CPU and the event allow it. */
	void (*choose_handler)(struct ibs_event *ibs);
};

/* event.period.armed is 0 while the engine holds nothing that is still to be booked. */
struct ibs_event {
	struct event event;
	struct nmi_source source;
	struct ibs_request request;
	uint64_t arming; /* the control word for the current period */
	uint64_t highest_read;
	const struct ibs_engine *engine;
};

extern struct ibs_engine ibs_op_engine, ibs_fetch_engine;
extern struct ibs_caps ibs_caps;

static inline struct ibs_event *ibs_event_of(struct event *event)
{
	return CONTAINER_OF(event, struct ibs_event, event);
}

static inline const struct ibs_engine *ibs_engine_of(const struct event *event)
{
	return CONTAINER_OF(event->pmu, struct ibs_engine, pmu);
}

/* The APIC register that carries this CPU's IBS interrupts. */
unsigned ibs_lvt(void);

/* Finds that entry, or on family 10h assigns it. NULL, or why it cannot. */
const char *ibs_find_interrupt(void);

/* The engines' common part. */
bool ibs_open(struct event *event, struct error *error);
void ibs_start(struct event *event);
void ibs_stop(struct event *event);
uint64_t ibs_read(struct event *event);
void ibs_close(struct event *event);

#define IBS_COMMON_OPS \
	.open = ibs_open, .start = ibs_start, .stop = ibs_stop, .read = ibs_read, .close = ibs_close

/* Turns an engine off and clears its status. `control` is its control word as last read. */
void ibs_disable(const struct ibs_engine *engine, uint64_t control);

/* For a handler that has seen Val: books the period, and says whether a sample is due. */
bool ibs_book_sample(struct ibs_event *ibs, uint64_t control);

/* Its last step: arms the next period, unless the event is stopping or throttled. */
void ibs_continue(struct ibs_event *ibs, uint64_t control);

/* A slot with its time, interrupted RIP and control word filled in; NULL if the ring is full. */
ALWAYS_INLINE struct sample *
ibs_begin_sample(struct ibs_event *ibs, const struct iret_frame *interrupted, uint64_t control)
{
	struct sample *sample = ring_claim(&ibs->event.ring);

	if (likely(sample)) {
		sample->tsc = THIS_CPU(nmi_line).entry_tsc;
		sample->ip = interrupted->rip;
		sample->words[0] = control;
	}
	return sample;
}
