/* The IBS driver: the PMUs ibs_fetch and ibs_op. A sample's words are its registers, raw. */
#pragma once

#include "pmu/event.h"
#include "pmu/ibs/pure/control.h"

/* What differs between the two engines. */
struct ibs_engine {
	struct pmu pmu;
	uint64_t feature;
	uint32_t control_msr, control2_msr;
	uint64_t enable, valid, period_bits; /* in the control word */
	size_t registers;
};

extern struct ibs_engine ibs_op_engine, ibs_fetch_engine;
extern struct ibs_caps ibs_caps;

static inline const struct ibs_engine *ibs_engine_of(const struct event *event)
{
	return CONTAINER_OF(event->pmu, struct ibs_engine, pmu);
}

/* The APIC register that carries this CPU's IBS interrupts. */
unsigned ibs_lvt(void);
