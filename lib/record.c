#include "lib/record.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define CRC_POLYNOMIAL UINT32_C(0xedb88320)
/* It leaves room for the CRC, and for the sequence number to grow by 9 digits. */
#define BODY_LIMIT (RECORD_MAX_LENGTH - (sizeof(" *01234567") - 1) - 9)

uint32_t record_crc(const char *bytes, size_t length)
{
	static uint32_t table[256];
	uint32_t crc = UINT32_MAX;

	if (!table[255]) {
		for (uint32_t byte = 0; byte < 256; byte++) {
			uint32_t entry = byte;

			for (int bit = 0; bit < 8; bit++)
				entry = (entry >> 1) ^ (entry & 1 ? CRC_POLYNOMIAL : 0);
			table[byte] = entry;
		}
	}
	for (size_t i = 0; i < length; i++)
		crc = (crc >> 8) ^ table[(crc ^ (unsigned char)bytes[i]) & 0xff];
	return ~crc;
}

/* The length runs on past the limit, which is how end_field() sees that a field did not fit. */
PRINTF_LIKE(2) static void append(struct record *record, const char *format, ...)
{
	va_list arguments;

	if (record->length > RECORD_MAX_LENGTH)
		return;
	va_start(arguments, format);
	record->length +=
	        (size_t)vsnprintf(record->line + record->length,
	                          sizeof(record->line) - record->length, format, arguments);
	va_end(arguments);
}

static size_t begin_field(struct record *record, const char *key)
{
	const size_t start = record->length;

	append(record, " %s=", key);
	return start;
}

static void end_field(struct record *record, size_t start)
{
	if (record->length > BODY_LIMIT)
		record->length = start;
}

#define SCALAR_FIELD(record, key, ...)                         \
	do {                                                   \
		const size_t start = begin_field(record, key); \
		append(record, __VA_ARGS__);                   \
		end_field(record, start);                      \
	} while (0)

void record_begin(struct record *record, uint32_t run, uint32_t sequence, const char *type)
{
	record->length = 0;
	append(record, RECORD_MARKER "%08" PRIx32 " %" PRIu32 " %s", run, sequence, type);
}

void record_renumber(struct record *record, uint32_t sequence)
{
	char *old = record->line + strlen(RECORD_MARKER "01234567 ");
	const size_t old_width = strcspn(old, " ");
	char digits[16];
	const size_t width = (size_t)snprintf(digits, sizeof(digits), "%" PRIu32, sequence);

	memmove(old + width, old + old_width, strlen(old + old_width) + 1);
	memcpy(old, digits, width);
	record->length = record->length + width - old_width;
}

void record_number(struct record *record, const char *key, uint64_t value)
{
	SCALAR_FIELD(record, key, "%" PRIu64, value);
}

void record_signed(struct record *record, const char *key, int64_t value)
{
	SCALAR_FIELD(record, key, "%" PRId64, value);
}

static void add_ratio(struct record *record, const char *key, bool negative, uint64_t numerator,
                      uint64_t denominator)
{
	if (!denominator) {
		record_null(record, key);
		return;
	}
	const uint64_t whole = numerator / denominator;
	const uint64_t thousandths = scale_u64(numerator % denominator, 1000, denominator);

	SCALAR_FIELD(record, key, "%s%" PRIu64 ".%03" PRIu64,
	             negative && (whole || thousandths) ? "-" : "", whole, thousandths);
}

void record_ratio(struct record *record, const char *key, uint64_t numerator, uint64_t denominator)
{
	add_ratio(record, key, false, numerator, denominator);
}

void record_signed_ratio(struct record *record, const char *key, int64_t numerator,
                         uint64_t denominator)
{
	add_ratio(record, key, numerator < 0,
	          numerator < 0 ? -(uint64_t)numerator : (uint64_t)numerator, denominator);
}

void record_hex(struct record *record, const char *key, uint64_t value)
{
	SCALAR_FIELD(record, key, "0x%" PRIx64, value);
}

void record_bool(struct record *record, const char *key, bool value)
{
	SCALAR_FIELD(record, key, "%s", value ? "true" : "false");
}

void record_null(struct record *record, const char *key)
{
	SCALAR_FIELD(record, key, "null");
}

void record_text(struct record *record, const char *key, const char *text)
{
	char escaped[RECORD_MAX_TEXT + 1];
	size_t length = 0;

	for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
		const size_t width = record_escapes(*byte) ? 3 : 1;

		if (length + width > RECORD_MAX_TEXT)
			break;
		if (width == 1)
			escaped[length] = (char)*byte;
		else
			snprintf(escaped + length, width + 1, "%%%02X", *byte);
		length += width;
	}
	SCALAR_FIELD(record, key, "\"%.*s\"", (int)length, escaped);
}

static void list_field(struct record *record, const char *key, const uint64_t *values, size_t count,
                       bool hex)
{
	const size_t start = begin_field(record, key);

	append(record, "[");
	for (size_t i = 0; i < count; i++)
		append(record, hex ? "%s0x%" PRIx64 : "%s%" PRIu64, i ? "," : "", values[i]);
	append(record, "]");
	end_field(record, start);
}

void record_numbers(struct record *record, const char *key, const uint64_t *values, size_t count)
{
	list_field(record, key, values, count, false);
}

void record_hexes(struct record *record, const char *key, const uint64_t *values, size_t count)
{
	list_field(record, key, values, count, true);
}

const char *record_finish(struct record *record)
{
	append(record, " *%08" PRIx32, record_crc(record->line, record->length));
	return record->line;
}
