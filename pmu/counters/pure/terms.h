/* The terms of a core PMU, as in cpu/event=0xc4,umask=0x20/. They are perf's. */
#pragma once

#include "pmu/counters/pure/caps.h"
#include "pmu/pure/event_spec.h"

#define COUNTER_MAX_TERMS 13

/* Fills a zeroed list with the terms whose bits this CPU's selects have. */
void counter_list_terms(const struct counter_caps *caps, struct event_format *formats);

/* Whether any core PMU has the term. */
bool counter_is_term(const char *name);
