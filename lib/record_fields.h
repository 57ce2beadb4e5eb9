/* Reading back a record that this kernel has just finished. */
#pragma once

#include "lib/record.h"

/* The type and the fields, without the marker, tag, sequence number and CRC. */
const char *record_body(const struct record *record, size_t *length);

bool record_is(const struct record *record, const char *type);

struct field_text {
	char text[240];
};

/* A string without its quotes and escapes, or another value as written. Empty if null or absent. */
struct field_text record_field(const struct record *record, const char *key);

/* 0 unless the field is a number. */
uint64_t record_field_number(const struct record *record, const char *key);
