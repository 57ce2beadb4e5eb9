/* The `code` table: what one call, or one copy of a snippet, adds to each event. */
#pragma once

#include "profile/code/call.h"

/* Counts the planned events in as many passes as they need, each of about `runs` runs. */
void code_count(const struct code_benchmark *benchmark, size_t runs, size_t warm_up);
