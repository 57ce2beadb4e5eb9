/* libpfm4's event names, for those that perf's tables lack. */
#pragma once

#include "lib/error.h"
#include "tools/events/code.h"

bool libpfm_has_table(const char *table);

/* The name of perf's table for the same core, or `table` itself. */
const char *libpfm_twin_of(const char *table);

/* With no table, libpfm4 takes this machine's. */
bool libpfm_encode(const char *table, const char *name, struct event_code *code,
                   struct error *error);
