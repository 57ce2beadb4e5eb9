/* Lines that a log collector or a terminal recorder has stored as JSON. */
#pragma once

#include "tools/log/entry.h"

/* Whether a line that begins like this may turn out to be such a line. */
bool envelope_may_begin(struct span text);

/* Appends the console text that the line holds. False, with nothing added, for any other line. */
bool envelope_open(struct span line, GString *text);
