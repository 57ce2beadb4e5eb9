/* Counting system-management interrupts. */
#pragma once

#include "lib/bits.h"

/* False if this CPU has no count that can be read. */
bool smi_count(uint64_t *count);
