/* The names that perf gives the generic hardware and cache events, and its rNNNN form. */
#pragma once

#include "pmu/pure/event_attr.h"

/* Sets the attr's type and config, if the name is one of those. Letter case does not matter. */
bool event_name_lookup(const char *name, struct event_attr *attr);

#define EVENT_GENERIC_NAME_SIZE 32

/* The usual spelling of each generic event in turn. False past the last. */
bool event_generic_name(size_t index, char name[EVENT_GENERIC_NAME_SIZE]);

/* Up to 16 hex digits, with or without 0x, and nothing else. */
bool event_parse_hex(const char *text, uint64_t *value);
