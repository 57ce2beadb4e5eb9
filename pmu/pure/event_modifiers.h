/* The letters after an event or a group, as in cycles:kpp. */
#pragma once

#include "pmu/pure/event_attr.h"

#define EVENT_MODIFIER_LETTERS "ukhUKpPGHIDWeSbR"

/* Adds them to those that the event has already, as perf adds a group's to its members'. */
bool event_add_modifiers(struct event_attr *attr, const char *letters, struct error *error);
