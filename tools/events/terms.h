/* The PMUs and terms that some machine has. The kernel decides for the one that it runs on. */
#pragma once

#include "pmu/pure/event_spec.h"

bool terms_is_pmu(const char *name);

/* Whether a word with no value is a term, and so no event's name. */
bool terms_is_switch(const char *word);

/* Those of a core or IBS PMU; else NULL. */
const struct event_format *terms_of(const char *pmu);

/* Dies, with the nearest names, on a term that is not among the formats. Each follows a comma. */
void terms_check(const char *event, const struct event_format *formats, const char *terms);

/* The end of a message about a name that was perhaps meant for a PMU. The caller frees it. */
char *terms_nearest_pmus(const char *name);
