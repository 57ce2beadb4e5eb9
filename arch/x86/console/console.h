/* Choosing the UART, and writing lines to it. */
#pragma once

#include "lib/console_spec.h"

/* False if the UART that `wanted` names does not answer; any that does is then used instead. */
bool console_open(const struct console_spec *wanted);

/* For a fault too early for that: the I/O port that `wanted` names, or else COM1. */
void console_open_port(const struct console_spec *wanted);

/* Whether any UART was found. */
bool console_answered(void);

/* The UART in use, as `console=` would name it. */
const char *console_name(void);

/* Limits the rate; 0 lifts the limit. */
void console_set_pace(uint64_t bytes_per_second);

void console_write_line(const char *line);
void console_drain(void);
