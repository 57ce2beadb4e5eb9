/* Compressing with the distribution's zlib, which turns this CPU's SSE on for good. */
#pragma once

#include "lib/bits.h"

/* The size of the gzip stream in `output`; 0 if it needs more than `room`. Borrows memory. */
size_t gzip(const char *text, size_t length, uint8_t *output, size_t room);
