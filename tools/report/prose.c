#include "tools/report/prose.h"

#include <stdbool.h>

#include "tools/status.h"

#define HANG 4

FILE *draft_open(struct draft *draft)
{
	draft->out = open_memstream(&draft->text, &draft->size);
	if (!draft->out)
		die("out of memory");
	return draft->out;
}

char *draft_close(struct draft *draft)
{
	if (fclose(draft->out) != 0)
		die("out of memory");
	return draft->text;
}

/* Where to break a line that has `room` columns left; its end, if it fits. */
static const char *find_break(const char *line, size_t room)
{
	const char *at = line, *blank = NULL;

	for (size_t column = 0; *at && *at != '\n'; at = g_utf8_next_char(at), column++) {
		if (*at == ' ' && column > room / 2)
			blank = at;
		if (column == room)
			return blank ? blank : at;
	}
	return at;
}

char *prose_wrap(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *wrapped = g_string_new(NULL);
	int indent = 0;

	for (const char *rest = valid; *rest;) {
		const char *end = find_break(rest, LINE_WIDTH - (size_t)indent);
		const bool is_whole = *end == '\n' || !*end;

		g_string_append_printf(wrapped, "%*s%.*s\n", indent, "", (int)(end - rest), rest);
		if (is_whole)
			indent = 0;
		else if (!indent)
			indent = (int)MIN(strspn(rest, " "), LINE_WIDTH / 4) + HANG;
		rest = end + (is_whole ? *end == '\n' : strspn(end, " "));
	}
	return g_string_free(wrapped, false);
}

unsigned prose_lines(const char *text)
{
	unsigned lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}
