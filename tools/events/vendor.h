/* Vendor event names, such as INST_RETIRED.ANY_P. The kernel has no tables of them. */
#pragma once

#include "tools/events/perf_table.h"

/* The machine that the events are for. An event written TABLE::NAME needs none. */
struct event_target {
	const char *cpu; /* a profile or a dump */
	bool is_host;    /* failing that, this machine */
};

/* A copy of the kernel's options with each such name turned into a raw code. Dies on a bad one. */
char *vendor_events_encode(const char *line, struct event_target target);
