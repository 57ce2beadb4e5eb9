#include "tools/report/emit.h"

#include <inttypes.h>
#include <math.h>

#define LARGEST_WITH_DECIMALS 1e15

static void flush(struct emitter *emitter, size_t least)
{
	const unsigned char *bytes;
	size_t size;

	yajl_gen_get_buf(emitter->generator, &bytes, &size);
	if (size < least)
		return;
	fwrite(bytes, 1, size, emitter->out);
	yajl_gen_clear(emitter->generator);
}

static void put_string(struct emitter *emitter, struct span text)
{
	yajl_gen_string(emitter->generator, (const unsigned char *)text.start, text.length);
}

static void put_text(struct emitter *emitter, const char *text)
{
	if (text)
		put_string(emitter, (struct span){text, strlen(text)});
}

static void begin(struct emitter *emitter, FILE *out, bool indented)
{
	*emitter = (struct emitter){out, yajl_gen_alloc(NULL), indented};
	yajl_gen_config(emitter->generator, yajl_gen_beautify, indented);
	yajl_gen_config(emitter->generator, yajl_gen_indent_string, "  ");
	yajl_gen_map_open(emitter->generator);
}

void emit_begin(struct emitter *emitter, FILE *out)
{
	begin(emitter, out, false);
}

void emit_begin_indented(struct emitter *emitter, FILE *out)
{
	begin(emitter, out, true);
}

void emit_end(struct emitter *emitter)
{
	yajl_gen_map_close(emitter->generator);
	flush(emitter, 0);
	if (!emitter->indented)
		putc('\n', emitter->out);
	yajl_gen_free(emitter->generator);
}

void emit_open(struct emitter *emitter, const char *key, char bracket)
{
	put_text(emitter, key);
	if (bracket == '{')
		yajl_gen_map_open(emitter->generator);
	else
		yajl_gen_array_open(emitter->generator);
}

void emit_close(struct emitter *emitter, char bracket)
{
	if (bracket == '}')
		yajl_gen_map_close(emitter->generator);
	else
		yajl_gen_array_close(emitter->generator);
	flush(emitter, 16 * KIB);
}

void emit_text(struct emitter *emitter, const char *key, const char *text)
{
	put_text(emitter, key);
	if (text)
		put_text(emitter, text);
	else
		yajl_gen_null(emitter->generator);
}

void emit_texts(struct emitter *emitter, const char *key, const GPtrArray *texts)
{
	emit_open(emitter, key, '[');
	for (unsigned i = 0; i < texts->len; i++)
		emit_text(emitter, NULL, texts->pdata[i]);
	emit_close(emitter, ']');
}

void emit_integer(struct emitter *emitter, const char *key, uint64_t value)
{
	char digits[sizeof("18446744073709551615")];

	put_text(emitter, key);
	yajl_gen_number(emitter->generator, digits, sprintf(digits, "%" PRIu64, value));
}

void emit_bool(struct emitter *emitter, const char *key, bool value)
{
	put_text(emitter, key);
	yajl_gen_bool(emitter->generator, value);
}

/* yajl_gen_double() gives twenty digits, and printf makes a large report take 40% longer. */
static void put_thousandths(struct emitter *emitter, int64_t value)
{
	char digits[sizeof("-9223372036854775.807")];
	char *const end = digits + sizeof(digits), *first = end;

	for (uint64_t rest = (uint64_t)imaxabs(value); rest || end - first < 5; rest /= 10) {
		if (end - first == 3)
			*--first = '.';
		*--first = (char)('0' + rest % 10);
	}
	if (value < 0)
		*--first = '-';
	yajl_gen_number(emitter->generator, first, (size_t)(end - first));
}

void emit_real(struct emitter *emitter, const char *key, double value)
{
	put_text(emitter, key);
	if (!isfinite(value))
		yajl_gen_null(emitter->generator);
	else if (fabs(value) > LARGEST_WITH_DECIMALS)
		yajl_gen_double(emitter->generator, value);
	else
		put_thousandths(emitter, llrint(value * 1000));
}

/* A record spells numbers, true, false and null as JSON does. */
static void put_scalar(struct emitter *emitter, const struct field *field)
{
	if (field->kind == VALUE_NUMBER || field->kind == VALUE_WORD) {
		yajl_gen_number(emitter->generator, field->value.start, field->value.length);
	} else if (memchr(field->value.start, '%', field->value.length)) {
		g_autofree char *text = field_text(field);

		put_text(emitter, text);
	} else {
		put_string(emitter, field->value);
	}
}

/* So it does a list with no address in it, which goes through whole, with its brackets. */
void emit_field(struct emitter *emitter, const struct field *field)
{
	struct field list = *field, item;

	put_string(emitter, field->key);
	if (field->kind != VALUE_LIST) {
		put_scalar(emitter, field);
		return;
	}
	if (!memchr(list.value.start, 'x', list.value.length)) {
		yajl_gen_number(emitter->generator, list.value.start - 1, list.value.length + 2);
		return;
	}
	yajl_gen_array_open(emitter->generator);
	while (field_take_item(&list, &item))
		put_scalar(emitter, &item);
	yajl_gen_array_close(emitter->generator);
}
