/* Writing one record of the serial log. docs/records.md gives the format. */
#pragma once

#include "lib/bits.h"

#define RECORD_FORMAT 1
#define RECORD_MARKER "@pmu "
#define RECORD_MAX_LENGTH 4096 /* marker to CRC */
#define RECORD_MAX_TEXT 1024   /* characters of a string value, as written; the rest is cut */

struct record {
	size_t length;
	char line[RECORD_MAX_LENGTH + 1];
};

/* CRC-32, as zlib computes it. */
uint32_t record_crc(const char *bytes, size_t length);

/* Whether a string value carries this byte as %XX. */
static inline bool record_escapes(unsigned char byte)
{
	return byte < ' ' || byte > '~' || byte == '"' || byte == '%' || byte == '@' ||
	       byte == '\\';
}

void record_begin(struct record *record, uint32_t run, uint32_t sequence, const char *type);

/* For a record that others have overtaken since it was begun. */
void record_renumber(struct record *record, uint32_t sequence);

/* A field that would take the record past its limit is left out whole. */
void record_number(struct record *record, const char *key, uint64_t value);
void record_signed(struct record *record, const char *key, int64_t value);
void record_ratio(struct record *record, const char *key, uint64_t numerator, uint64_t denominator);
void record_signed_ratio(struct record *record, const char *key, int64_t numerator,
                         uint64_t denominator);
void record_hex(struct record *record, const char *key, uint64_t value);
void record_bool(struct record *record, const char *key, bool value);
void record_null(struct record *record, const char *key);
void record_text(struct record *record, const char *key, const char *text);
void record_numbers(struct record *record, const char *key, const uint64_t *values, size_t count);
void record_hexes(struct record *record, const char *key, const uint64_t *values, size_t count);

/* Appends the CRC and returns the line, which has no line ending. */
const char *record_finish(struct record *record);
