/* CSV: one row for each measurement, with the same columns in every log. */
#include "tools/report/report.h"

static const char *const columns[] = {
        "name",  "case", "test",       "cpu",         "peer", "core_type", "unit",
        "count", "lost", "smi",        "min",         "p50",  "p99",       "p999",
        "max",   "mean", "timer_cost", "error_bound", "from", "to",
};

/* A spreadsheet would run text that begins like a formula, unless an apostrophe comes first. */
static void print_text(FILE *out, const char *text)
{
	const bool quoted = strpbrk(text, "\",;");
	const char first = text[strspn(text, " ")];

	if (quoted)
		putc_unlocked('"', out);
	if (first && strchr("=+-@", first))
		putc_unlocked('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			putc_unlocked('"', out);
		putc_unlocked(*text, out);
	}
	if (quoted)
		putc_unlocked('"', out);
}

static void print_cell(FILE *out, const struct field *field)
{
	if (field->kind == VALUE_NUMBER) {
		fwrite_unlocked(field->value.start, 1, field->value.length, out);
	} else if (!field_is_null(field)) {
		g_autofree char *text = field_text(field);

		print_text(out, text);
	}
	putc_unlocked(',', out);
}

static const struct field *cell_of(const struct field *cells, const char *column)
{
	size_t i = 0;

	while (*columns[i] != *column || strcmp(columns[i], column) != 0)
		i++;
	return &cells[i];
}

static void print_row(FILE *out, const struct measurement *measurement, uint64_t tsc_hz)
{
	const double ns_per_unit = measurement_ns_per_unit(measurement, tsc_hz);
	struct field cells[ARRAY_SIZE(columns)] = {0}, field;

	for (const char *cursor = measurement->entry->fields; field_next(&cursor, &field);)
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			if (*field.key.start == *columns[i] && span_is(field.key, columns[i]))
				cells[i] = field;
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (cells[i].key.start)
			print_cell(out, &cells[i]);
		else
			putc_unlocked(',', out);
	}
	for (enum quantile q = 0; q < QUANTILE_KINDS; q++) {
		const struct field *cell = cell_of(cells, quantile_names[q]);
		uint64_t ticks;

		if (ns_per_unit > 0 && cell->key.start && field_number(cell, &ticks))
			fprintf(out, "%.3f", (double)ticks * ns_per_unit);
		putc_unlocked(',', out);
	}
}

/* The columns that end each row. */
struct ending {
	const struct report *report;
	char *platform;
};

static void print_ending(const struct ending *ending, const struct outcome *test)
{
	const struct report *report = ending->report;

	print_text(report->out, ending->platform ? ending->platform : "");
	putc_unlocked(',', report->out);
	print_text(report->out, report->machine ? report->machine : "");
	fprintf(report->out, ",%s,%s\n", test ? verdict_names[test->verdict] : "",
	        status_name(report->judgement->status));
}

/* The test may be NULL. */
static void print_row_with_no_numbers(const struct ending *ending, const struct outcome *test)
{
	FILE *out = ending->report->out;

	for (size_t i = 0; i < ARRAY_SIZE(columns) + QUANTILE_KINDS; i++) {
		if (test && i < ARRAY_SIZE(columns) &&
		    (g_str_equal(columns[i], "name") || g_str_equal(columns[i], "test")))
			print_text(out, test->name);
		putc_unlocked(',', out);
	}
	print_ending(ending, test);
}

/* In a table of machines, a failed check and an empty log must not go unseen. */
static void print_failures(const struct ending *ending)
{
	const struct report *report = ending->report;
	bool any_row = report->run->measurements->len;

	for_each_pointer(struct outcome, test, report->run->outcomes) {
		const enum verdict verdict = gate_standing(report->judgement->gate, test).verdict;

		if (verdict == VERDICT_FAIL || verdict == VERDICT_NONE) {
			print_row_with_no_numbers(ending, test);
			any_row = true;
		}
	}
	if (!any_row)
		print_row_with_no_numbers(ending, NULL);
}

void csv_print_rows(const struct report *report)
{
	const struct run *run = report->run;
	g_autofree char *platform = run_machine_text(run, "platform");
	g_autoptr(GHashTable) tests = g_hash_table_new(g_str_hash, g_str_equal);
	const struct ending ending = {report, platform};

	for_each_pointer(struct outcome, test, run->outcomes)
		g_hash_table_insert(tests, (void *)test->name, (void *)test);
	for_each_element(struct measurement, measurement, run->measurements) {
		g_autofree char *test = entry_text(measurement->entry, "test");

		print_row(report->out, measurement, run->tsc_hz);
		print_ending(&ending, g_hash_table_lookup(tests, test ? test : measurement->name));
	}
	if (report->among_others)
		print_failures(&ending);
}

void csv_print_headings(FILE *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		fprintf(out, "%s,", columns[i]);
	for (enum quantile q = 0; q < QUANTILE_KINDS; q++)
		fprintf(out, "%s_ns,", quantile_names[q]);
	fputs("platform,machine,verdict,run_verdict\n", out);
}

void report_csv(const struct report *report)
{
	csv_print_headings(report->out);
	csv_print_rows(report);
}
