/*
 * Sending records, from one CPU at a time. A record belongs to its caller from its beginning until
 * it is sent, and other records and notes may go out meanwhile. Up to 8 can be open at once.
 */
#pragma once

#include "lib/record.h"

/* The first record. */
void report_run_begins(const char *options_text);

/* Names the test that notes and rows belong to; NULL outside a test. */
void report_set_test(const char *name);

struct record *report_begin(const char *type);

/* The same, with the running test's name as its first field. */
struct record *report_begin_in_test(const char *type);

/* Begins a row of a table. Add its columns, then send it. */
struct record *report_row(const char *table);

/* Returns the record's sequence number. */
uint32_t report_send(struct record *record);

/* A record whose only field is `text`. */
void report_text(const char *type, const char *text);

/*
 * Says how far this CPU is through a long stretch of work, in microseconds, so that the host sees
 * no hang. Printing takes milliseconds: stop what is being measured first.
 */
void report_progress(uint64_t done, uint64_t total);

PRINTF_LIKE(2) void report_note(const char *kind, const char *format, ...);
