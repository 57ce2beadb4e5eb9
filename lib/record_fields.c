#include "lib/record_fields.h"

#include <stdlib.h>
#include <string.h>

#include "lib/number.h"

const char *record_body(const struct record *record, size_t *length)
{
	const char *body = strchr(record->line + strlen(RECORD_MARKER "01234567 "), ' ') + 1;

	*length = (size_t)(record->line + record->length - body) - strlen(" *01234567");
	return body;
}

bool record_is(const struct record *record, const char *type)
{
	size_t length;
	const char *body = record_body(record, &length);

	return strncmp(body, type, strlen(type)) == 0 && body[strlen(type)] == ' ';
}

static struct field_text unescape(const char *value)
{
	const bool quoted = *value == '"';
	const char *end = quoted ? strchr(value + 1, '"') : strchr(value, ' ');
	struct field_text field = {0};

	value += quoted;
	for (size_t i = 0; value < end && i < sizeof(field.text) - 1; i++) {
		field.text[i] = *value;
		if (*value == '%')
			field.text[i] =
			        (char)strtoul((const char[]){value[1], value[2], '\0'}, NULL, 16);
		value += *value == '%' ? 3 : 1;
	}
	return field;
}

struct field_text record_field(const struct record *record, const char *key)
{
	const size_t length = strlen(key);
	bool in_string = false;

	for (const char *at = record->line; *at; at++) {
		in_string ^= *at == '"';
		if (in_string || *at != ' ' || strncmp(at + 1, key, length) != 0 ||
		    at[1 + length] != '=')
			continue;
		if (strncmp(at + 2 + length, "null ", strlen("null ")) != 0)
			return unescape(at + 2 + length);
	}
	return (struct field_text){0};
}

uint64_t record_field_number(const struct record *record, const char *key)
{
	uint64_t number;

	return number_parse(record_field(record, key).text, &number) ? number : 0;
}
