/* Numbers as users type them. */
#pragma once

#include "lib/bits.h"

/*
 * Reads a decimal or 0x-prefixed number at *text and steps over it.
 * False if there is none, or if it does not fit in 64 bits.
 */
bool number_scan(const char **text, uint64_t *value);

/* The same, for a string that holds nothing else. */
bool number_parse(const char *text, uint64_t *value);

#define NS_PER_MS UINT64_C(1000000)

/* A time such as "250us" or "1.5h", in nanoseconds. The unit is ns, us, ms, s, m, h or d. */
bool time_parse(const char *text, uint64_t *nanoseconds);

/* A size such as "4096", "64K" or "2MiB", in bytes. K, M and G are powers of 1024. */
bool size_parse(const char *text, uint64_t *bytes);
