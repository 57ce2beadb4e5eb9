/* What a user asks of an event, in the numbers of Linux's perf_event_attr. */
#pragma once

#include "lib/error.h"

enum event_type {
	EVENT_TYPE_HARDWARE = 0,     /* config 63:32 may name a PMU */
	EVENT_TYPE_HW_CACHE = 3,     /* likewise */
	EVENT_TYPE_RAW = 4,          /* for whichever core PMU the CPU has */
	EVENT_TYPE_HARDWARE_PMU = 6, /* config 63:32 must name a PMU */
	EVENT_TYPE_HW_CACHE_PMU = 7, /* likewise */
	FIRST_PMU_ID = 8, /* from here on the type is a PMU's id, and the config is its own */
};

enum hardware_event {
	HARDWARE_CYCLES,
	HARDWARE_INSTRUCTIONS,
	HARDWARE_CACHE_REFERENCES,
	HARDWARE_CACHE_MISSES,
	HARDWARE_BRANCHES,
	HARDWARE_BRANCH_MISSES,
	HARDWARE_BUS_CYCLES,
	HARDWARE_STALLED_FRONTEND,
	HARDWARE_STALLED_BACKEND,
	HARDWARE_REF_CYCLES,
	HARDWARE_EVENTS,
};

/* A cache event's config: the cache in 7:0, the operation in 15:8, the result in 23:16. */
enum cache_id {
	CACHE_L1D,
	CACHE_L1I,
	CACHE_LL,
	CACHE_DTLB,
	CACHE_ITLB,
	CACHE_BPU,
	CACHE_NODE,
	CACHE_IDS
};
enum cache_operation {
	CACHE_READ,
	CACHE_WRITE,
	CACHE_PREFETCH,
	CACHE_OPERATIONS
};
enum cache_result {
	CACHE_ACCESS,
	CACHE_MISS,
	CACHE_RESULTS
};

#define CACHE_CONFIG(cache, operation, result) ((cache) | (operation) << 8 | (result) << 16)

#define EVENT_MOST_PRECISE 3

/* Events that perf knows by name, and whose encoding the core's PEBS decides. */
enum event_alias {
	ALIAS_NONE,
	ALIAS_MEM_LOADS, /* config1 is the least latency */
	ALIAS_MEM_STORES,
	ALIAS_TOPDOWN, /* no event: the profiler takes it out of the list */
};

struct event_attr {
	uint32_t type;
	uint64_t config, config1;
	uint64_t period; /* 0: count without sampling */
	bool exclude_user, exclude_kernel;
	unsigned precise_ip; /* how many times the modifier p was given */
	bool most_precise; /* the modifier P: as precise as the CPU can be, which may be not at all
	                    */
	enum event_alias alias; /* with type EVENT_TYPE_RAW, in place of the config */
	uint32_t batch;         /* PEBS records in one interrupt; 0: as many as suit */
	bool fixed_vector;      /* interrupt on VECTOR_TIMED, not by NMI */
	unsigned branches;      /* a bit for each enum branch_word; 0: no branch stack */
	size_t ring_slots;      /* 0: the default */
	int burst;         /* interrupts between two polls before it is throttled; 0: EVENT_BURST */
	uint64_t counters; /* the core counters that it may take, a bit for each number; 0: any */

	/* Cheaper samples, which give something up. */
	bool no_pause; /* a counter is reloaded as it runs, and loses the events meanwhile */
	bool ip_only;  /* an IBS op has no memory fields and no branch target */

	/* For checks, which must reach what a driver avoids or seldom meets. */
	uint64_t longest_arming; /* a counter gets its period in pieces no longer; 0: its limit */
	uint64_t record_groups; /* PEBS_GROUP_* that a record has besides those that samples need */
	bool no_workarounds;    /* leave out a filter bit that only an erratum calls for */
	bool poll_always;       /* every event_poll() reads an uncore counter, not one a second */
};

enum event_kind {
	EVENT_RAW,
	EVENT_HARDWARE,
	EVENT_CACHE
};

/* Where an attr leads, whichever of the encodings it uses. */
struct event_route {
	uint32_t pmu_id; /* 0: the core PMU of whichever CPU opens it */
	enum event_kind kind;
	uint64_t config; /* without the PMU id; in range for a generic event */
};

bool event_route(const struct event_attr *attr, struct event_route *route, struct error *error);
