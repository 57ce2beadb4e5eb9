/* Between the files of the PEBS driver. Each calls only those before it: buffer, drain, recorder.
 */
#pragma once

#include "arch/x86/cpu/per_cpu.h"
#include "pmu/counters/payload.h"
#include "pmu/pebs/pebs.h"

/* A memory event's samples end with these. */
enum {
	WORD_ADDRESS,
	WORD_SOURCE,
	WORD_LATENCY,
	MEMORY_WORDS
};

/* The driver's part of one event. */
struct recording {
	struct pebs_event request;
	struct counter *counter;
	struct event *helper; /* a counter that must run beside it, or NULL */
	uint64_t records;     /* since it was last booked */
	unsigned arming;      /* see pebs_arming_events() */
};

struct pebs_unit {
	struct pebs_caps caps;
	uint64_t running; /* by counter number */
	struct recording *recordings[COUNTER_NUMBERS];
	bool busy; /* the interrupted code is draining, so the handler must not */

	uint64_t *buffer;
	struct ds_area *area; /* in the page before the buffer; unused by architectural PEBS */
	size_t threshold, drained;
	uint64_t groups; /* of all adaptive records */

	unsigned users, latency_users;
	uint16_t latency_threshold;
};

extern struct pebs_unit pebs_unit; /* per CPU */
extern const struct counter_recorder pebs_recorder;

ALWAYS_INLINE struct pebs_unit *this_pebs_unit(void)
{
	return THIS_CPU_POINTER(pebs_unit);
}

ALWAYS_INLINE bool is_architectural(const struct pebs_unit *unit)
{
	return unit->caps.format == PEBS_FORMAT_ARCHITECTURAL;
}

/* buffer.c. All but the first two need the counters of PEBS to stand still. */

bool pebs_buffer_open(struct pebs_unit *unit, struct error *error);
void pebs_buffer_close(struct pebs_unit *unit);

/* Brings the hardware into line with `running`. The buffer is empty. */
void pebs_configure(struct pebs_unit *unit);

/* Leaves no counter recording, and no buffer known to the hardware. */
void pebs_turn_off(const struct pebs_unit *unit);

/* NMI_CODE, both. */
size_t pebs_bytes_written(const struct pebs_unit *unit);
void pebs_rewind(const struct pebs_unit *unit);

/* drain.c. NMI_CODE: moves every record to its event's ring, and books what was counted. */
void pebs_drain(struct pebs_unit *unit, uint64_t now);
