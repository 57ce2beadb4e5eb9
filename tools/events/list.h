/* pmuscope list events */
#pragma once

#include "tools/events/machine.h"

/* Those whose name or description holds every word. A word with * or ? is a glob of the name. */
void events_list(const struct event_machine *machine, char **words, bool as_json);
