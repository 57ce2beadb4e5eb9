/* Any log, through every report, a comparison and an export. JSON and XML must be well-formed. */
#include <yajl/yajl_parse.h>

#include "lib/record.h"
#include "tests/fuzz/fuzz.h"
#include "tools/diff/print.h"
#include "tools/perf/export.h"
#include "tools/report/gnuplot.h"
#include "tools/report/report.h"

/* A fuzzer cannot guess a CRC, so each line is also sent as the body of a record. */
static void feed_sealed(struct log *log, const char *text, size_t size)
{
	g_autofree char *copy = g_strndup(text, size);
	g_auto(GStrv) lines = g_strsplit(copy, "\n", 0);

	for (char **line = lines; *line; line++) {
		g_autoptr(GString) record = g_string_new(RECORD_MARKER "00000001 ");

		g_string_append(record, *line);
		g_string_append_printf(record, " *%08x\n", record_crc(record->str, record->len));
		log_feed(log, record->str, record->len);
	}
}

/* In place of the slow program. Its script must be free of the log's text, and of NaNs. */
GStrv gnuplot_draw(const GString *script)
{
	assert(!strpbrk(script->str, "`\"@!<") && !strstr(script->str, "nan") &&
	       !strstr(script->str, "inf"));
	return g_strsplit("<g/>", " ", 0);
}

static void check_json(const char *text, size_t size)
{
	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);

	assert(yajl_parse(parser, (const unsigned char *)text, size) == yajl_status_ok &&
	       yajl_complete_parse(parser) == yajl_status_ok);
	yajl_free(parser);
}

static void check_xml(const char *text, size_t size)
{
	g_autoptr(GMarkupParseContext) parser =
	        g_markup_parse_context_new(&(const GMarkupParser){0}, 0, NULL, NULL);

	assert(g_markup_parse_context_parse(parser, text, (gssize)size, NULL) &&
	       g_markup_parse_context_end_parse(parser, NULL));
}

static void check_report(const struct run *run, enum report_format format, bool in_full)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	report_write(&(struct report){out, run, in_full}, format);
	fclose(out);
	assert(g_utf8_validate(text, (gssize)size, NULL) && !strpbrk(text, "\033\r\a"));
	if (format == REPORT_JSON)
		check_json(text, size);
	if (format == REPORT_JUNIT)
		check_xml(text, size);
	if (format == REPORT_HTML)
		assert(!strstr(text, "<script"));
}

static void compare(struct run *before, struct run *after)
{
	g_autoptr(GPtrArray) one = g_ptr_array_new(), both = g_ptr_array_new();
	g_autoptr(GPtrArray) fired = g_ptr_array_new();
	struct comparison comparison = {.runs = {one, both}};

	g_ptr_array_add(one, before);
	g_ptr_array_add(both, before);
	g_ptr_array_add(both, after);
	comparison_make(&comparison);
	comparison_print_text(&comparison, fired);
	comparison_print_json(&comparison, fired);
	comparison_free(&comparison);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data;
	struct log *log = log_new();

	log_feed(log, bytes, size / 2);
	log_feed(log, bytes + size / 2, size - size / 2);
	feed_sealed(log, bytes, size);
	log_finish(log);

	struct run *first = run_assemble(log->boots->pdata[0]);
	struct run *last = run_assemble(log->boots->pdata[log->boots->len - 1]);

	for (enum report_format format = 0; format < REPORT_FORMAT_COUNT; format++)
		check_report(last, format, size % 2);
	if (run_table(last, "samples"))
		g_string_free(perf_export(last, (struct perf_code){0}), true);
	compare(first, last);
	run_free(first);
	run_free(last);
	log_free(log);
	return 0;
}
