/*
 * Precise sampling on Intel. Use it through pmu/event.h, with attr.precise_ip or a memory alias.
 * This is for reading its samples, and for checks. Every call acts on the CPU that makes it.
 */
#pragma once

#include "pmu/counters/counters.h"
#include "pmu/pebs/pure/data_source.h"
#include "pmu/pebs/pure/event.h"
#include "pmu/pebs/pure/record.h"

#define PEBS_BUFFER_ORDER 4 /* in pages */
#define PEBS_BUFFER_SIZE (PAGE_SIZE << PEBS_BUFFER_ORDER)

const struct pebs_caps *pebs_caps_of(unsigned cpu);
const struct pebs_caps *pebs_caps(void);

/* NULL unless PEBS records the event. */
const struct pebs_event *pebs_event_of(const struct event *event);

/* For a sample of an event whose `memory` is not MEMORY_NONE. */
uint64_t pebs_sample_address(const struct event *event, const struct sample *sample);
struct pebs_access pebs_sample_access(const struct event *event, const struct sample *sample);

/* The buffer, as the hardware's own index and threshold give it. Sizes are in bytes. */
struct pebs_buffer {
	uint64_t *start; /* a page that the hardware is not told of follows its end */
	size_t written, threshold;
	size_t drained; /* by the last drain that found any: those records are still there */
};

/* Only while some event of PEBS is open. */
struct pebs_buffer pebs_buffer(void);

/* The bit of the global status that says that the threshold was reached. */
uint64_t pebs_status_bit(void);

/* Architectural PEBS: the register that configures this counter. */
uint32_t pebs_cfg_c_msr(unsigned number);
