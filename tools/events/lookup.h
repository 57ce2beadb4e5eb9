/* From a vendor's event name to its code. */
#pragma once

#include "tools/events/machine.h"

enum lookup {
	LOOKUP_FOUND,
	LOOKUP_UNKNOWN, /* `error` has libpfm4's words, or none */
	LOOKUP_REFUSED, /* the name is known, and `error` says why it cannot be counted */
};

/* The name may have libpfm4's modifiers, as in INST_RETIRED:ANY_P:c=1:i. */
enum lookup lookup_core_event(const struct event_machine *machine, const struct event_core *core,
                              const char *name, struct event_code *code, struct error *error);

/* NULL if there is none. */
const struct perf_event *lookup_uncore_event(const struct event_machine *machine, const char *name);

/* The end of a message about an unknown name. The caller frees it. */
char *lookup_advice(const struct event_machine *machine, const char *name);
