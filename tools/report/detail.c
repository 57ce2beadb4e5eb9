#include "tools/report/detail.h"

#include "tools/report/histogram.h"
#include "tools/report/prose.h"
#include "tools/report/section.h"
#include "tools/report/view.h"

#define MOST_CASES_WITH_BARS 2
#define MARGIN "        "

static void print_and_free(struct grid *grid, FILE *out)
{
	grid_print(grid, out);
	grid_free(grid);
}

static void print_omitted(FILE *out, unsigned count, unsigned shown)
{
	if (shown < count)
		fprintf(out, "  ... and %u more; --full shows them\n", count - shown);
}

static void print_series(const struct report *report, const GPtrArray *cases)
{
	const struct measurement *first = cases->pdata[0];
	const unsigned shown = view_shown(report, cases->len);
	const bool with_bars = report->in_full || cases->len <= MOST_CASES_WITH_BARS;
	FILE *out = report->out;

	fprintf(out, "\n%s: from %s to %s\n", first->name, first->from, first->to);
	print_and_free(view_quantiles(report->run, cases, shown, !with_bars), out);
	print_omitted(out, cases->len, shown);
	if (!with_bars)
		return;
	for_each_pointer(struct measurement, measurement, cases) {
		if (cases->len > 1 && measurement->histogram)
			fprintf(out, "  %s:\n", measurement->variant);
		print_and_free(histogram_bars(measurement, report->run->tsc_hz, report->in_full),
		               out);
	}
}

void detail_print_measurements(const struct report *report)
{
	g_autoptr(GPtrArray) series = view_series(report);

	for_each_pointer(GPtrArray, cases, series)
		print_series(report, cases);
}

void detail_print_table(const struct report *report, const struct table *table, unsigned rows,
                        unsigned of)
{
	struct grid *grid = view_table(report, table, rows);
	g_autofree char *constants = grid_narrow(grid, report->in_full ? SIZE_MAX : LINE_WIDTH);

	fprintf(report->out, "\nTable %s%s%s\n", table->name, *constants ? ", all with" : "",
	        constants);
	print_and_free(grid, report->out);
	print_omitted(report->out, of, rows);
}

/* Prints tests that have the same verdict and reason as one paragraph. */
static void print_alike(FILE *out, const GPtrArray *tests)
{
	const struct outcome *first = tests->pdata[0];
	int column = fprintf(out, "  %s", verdict_names[first->verdict]);

	for_each_pointer(struct outcome, test, tests) {
		if (test != first && column + strlen(test->name) + 2 > LINE_WIDTH)
			column = fprintf(out, "\n" MARGIN "%s", test->name) - 1;
		else
			column += fprintf(out, "  %s", test->name);
	}
	putc('\n', out);
	if (*first->reason)
		fprintf(out, MARGIN "- %s\n", first->reason);
	for_each_element(struct note, note, first->notes)
		fprintf(out, MARGIN "- %s: %s\n", note->kind, note->text);
}

static void print_tests(const struct report *report, enum verdict verdict)
{
	g_autoptr(GPtrArray) paragraphs =
	        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_reason = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_pointer(struct outcome, test, report->run->outcomes) {
		if (test->verdict != verdict || !view_covers(report, test->name))
			continue;

		const bool alone = test->notes->len;
		GPtrArray *alike = alone ? NULL : g_hash_table_lookup(by_reason, test->reason);

		if (!alike) {
			alike = g_ptr_array_new();
			g_ptr_array_add(paragraphs, alike);
		}
		if (!alone)
			g_hash_table_insert(by_reason, (void *)test->reason, alike);
		g_ptr_array_add(alike, (void *)test);
	}
	for_each_pointer(GPtrArray, alike, paragraphs)
		print_alike(report->out, alike);
}

void detail_print(const struct report *report)
{
	const struct run *run = report->run;
	FILE *out = report->out;

	print_and_free(view_machine(run), out);
	detail_print_measurements(report);
	for_each_pointer(struct table, table, run->tables)
		if (view_lists(report, table))
			detail_print_table(report, table, view_rows_shown(report, table),
			                   table->rows->len);
	sections_print_text(out, run);
	if (run->outcomes->len)
		fputs("\nTests\n", out);
	print_tests(report, VERDICT_SKIP);
	print_tests(report, VERDICT_PASS);
	if (report->judgement->standings[VERDICT_FAIL] < run->verdicts[VERDICT_FAIL])
		print_tests(report, VERDICT_FAIL); /* those that were expected come nowhere else */
	putc('\n', out);
}
