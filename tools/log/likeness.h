/* Whether two boots were of like machines, by the facts in their `machine` records. */
#pragma once

#include <stdbool.h>

/* The facts that stay the same from boot to boot of one machine. NULL-terminated. */
extern const char *const identifying_facts[];

/* Allows for the wander of what is measured at each boot. A value may be NULL. */
bool facts_differ(const char *key, const char *one, const char *other);

bool same_tsc_rate(double one, double other);
