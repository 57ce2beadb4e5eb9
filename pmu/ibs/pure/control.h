/* From an event to IBS control words, and from a control word back to a count. */
#pragma once

#include "pmu/ibs/pure/caps.h"
#include "pmu/pure/event_spec.h"
#include "pmu/pure/period.h"

#define IBS_DEFAULT_PERIOD 100000

/* In config1, where perf has them. */
#define IBS_CONFIG1_LOAD_LATENCY MASK(11, 0)
#define IBS_CONFIG1_FETCH_LATENCY MASK(10, 0)
#define IBS_CONFIG1_STREAMING_STORES BIT(12)

extern const struct event_format ibs_op_formats[], ibs_fetch_formats[];

struct ibs_request {
	uint64_t control;  /* the mode, the filters and En; no period */
	uint64_t control2; /* the filters in the second control register */
	uint64_t carried;  /* the bits of the control word that go from one arming to the next */
	uint64_t
	        least_latency; /* the hardware filters in steps of 128, so software does the rest */
};

/* Each checks the event against the CPU and sets its period up. */
bool ibs_op_request(const struct ibs_caps *caps, const struct event_attr *attr,
                    struct ibs_request *request, struct period *period, struct error *error);
bool ibs_fetch_request(const struct ibs_caps *caps, const struct event_attr *attr,
                       struct ibs_request *request, struct period *period, struct error *error);

PERIOD_INLINE uint64_t ibs_op_period_field(uint64_t period)
{
	return (period / IBS_PERIOD_STEP & IBS_OP_MAX_COUNT) | (period & IBS_OP_MAX_COUNT_HIGH);
}

PERIOD_INLINE uint64_t ibs_fetch_period_field(uint64_t period)
{
	return period / IBS_PERIOD_STEP;
}

/*
 * The events since the engine was armed. After a sample that is the whole period: the op count has
 * rolled over by then, and holds random bits. Without a readable count, it is 0 until the sample.
 */
uint64_t ibs_op_count(const struct ibs_caps *caps, uint64_t control);
uint64_t ibs_fetch_count(const struct ibs_caps *caps, uint64_t control);
