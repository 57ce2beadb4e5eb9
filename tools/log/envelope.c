/*
 * A record may be spread over several envelopes, so they are opened before records are looked for.
 * A whole record in JSON of another shape is found by repair.c.
 */
#include "tools/log/envelope.h"

#include <yajl/yajl_parse.h>

#include "lib/record.h"

/* Where Docker, journald, LAVA, Fluentd, Logstash and `go test -json` put the text. */
static const char *const text_keys[] = {"log", "message", "msg", "output", "line", "text"};

struct opening {
	GString *text;
	bool found;
	bool at_text; /* the next value is console text */
	bool in_object;
	unsigned strings; /* seen so far in an asciinema event: [time, "o", "text"] */
};

/* Serial lines pad with NULs. */
static void append_byte(struct opening *opening, char byte)
{
	if (byte)
		g_string_append_c(opening->text, byte);
}

static int on_key(void *data, const unsigned char *key, size_t length)
{
	struct opening *opening = data;

	opening->in_object = true;
	opening->at_text = false;
	for (size_t i = 0; i < ARRAY_SIZE(text_keys); i++)
		if (length == strlen(text_keys[i]) &&
		    g_ascii_strncasecmp((const char *)key, text_keys[i], length) == 0)
			opening->at_text = true;
	return true;
}

static int on_string(void *data, const unsigned char *text, size_t length)
{
	struct opening *opening = data;

	if (opening->at_text) {
		for (size_t i = 0; i < length; i++)
			append_byte(opening, (char)text[i]);
		if (opening->in_object && (!length || text[length - 1] != '\n'))
			g_string_append_c(opening->text, '\n');
		opening->found = true;
	} else if (!opening->in_object && opening->strings++ == 0 && length == 1) {
		opening->at_text = *text == 'o'; /* other events are input, resizes and marks */
		opening->found = true;
	}
	return true;
}

/* journald gives a line that has a control character in it as an array of bytes. */
static int on_number(void *data, const char *digits, G_GNUC_UNUSED size_t length)
{
	struct opening *opening = data;

	if (opening->at_text) {
		append_byte(opening, (char)g_ascii_strtoull(digits, NULL, 10));
		opening->found = true;
	}
	return true;
}

static int on_array_end(void *data)
{
	struct opening *opening = data;

	if (opening->at_text && opening->in_object)
		g_string_append_c(opening->text, '\n');
	return true;
}

/* Leaves out what makes the line an item of a YAML list or of a JSON array. */
static struct span bare(struct span line)
{
	while (line.length && (*line.start == ' ' || *line.start == '-'))
		line = (struct span){line.start + 1, line.length - 1};
	while (line.length &&
	       (g_ascii_isspace(line.start[line.length - 1]) || line.start[line.length - 1] == ','))
		line.length--;
	return line;
}

bool envelope_may_begin(struct span text)
{
	text = bare(text);
	return text.length && (*text.start == '{' || *text.start == '[');
}

static bool parse(struct span json, struct opening *opening)
{
	static const yajl_callbacks callbacks = {.yajl_map_key = on_key,
	                                         .yajl_string = on_string,
	                                         .yajl_number = on_number,
	                                         .yajl_end_array = on_array_end};
	yajl_handle parser = yajl_alloc(&callbacks, NULL, opening);

	yajl_config(parser, yajl_dont_validate_strings, 1);

	const bool parsed = yajl_parse(parser, (const unsigned char *)json.start, json.length) ==
	                            yajl_status_ok &&
	                    yajl_complete_parse(parser) == yajl_status_ok;

	yajl_free(parser);
	return parsed;
}

static bool has_marker(const char *text, size_t length)
{
	return memmem(text, length, RECORD_MARKER, strlen(RECORD_MARKER));
}

bool envelope_open(struct span line, GString *text)
{
	const struct span json = bare(line);
	const size_t before = text->len;
	struct opening opening = {.text = text};

	if (!envelope_may_begin(json) || !strchr("}]", json.start[json.length - 1]))
		return false;
	if (parse(json, &opening) && opening.found &&
	    (has_marker(text->str + before, text->len - before) ||
	     !has_marker(json.start, json.length)))
		return true;
	g_string_truncate(text, before);
	return false;
}
