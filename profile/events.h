/* What the events of events= are for. */
#pragma once

enum events_use {
	EVENTS_UNUSED, /* there are none, or no PMU for them */
	EVENTS_FOR_WORKLOAD,
	EVENTS_FOR_BENCHMARKS,
};

enum events_use events_use(void);
