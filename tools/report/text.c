/* The report for a terminal. What matters most comes last, where it stays on the screen. */
#include "tools/report/histogram.h"
#include "tools/report/view.h"
#include "tools/soak/soak.h"

#define LINE_WIDTH 100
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
		fprintf(out, "  ... and %u more; 'pmuscope report --full' shows them\n",
		        count - shown);
}

static void print_family(const struct report *report, const GPtrArray *family)
{
	const struct measurement *first = family->pdata[0];
	const unsigned shown = view_shown(report, family->len);
	const bool with_bars = report->in_full || family->len <= MOST_CASES_WITH_BARS;
	FILE *out = report->out;

	fprintf(out, "\n%s: from %s to %s\n", first->name, first->from, first->to);
	print_and_free(view_quantiles(report->run, family, shown, !with_bars), out);
	print_omitted(out, family->len, shown);
	if (!with_bars)
		return;
	for_each_pointer(struct measurement, measurement, family) {
		if (family->len > 1 && measurement->histogram)
			fprintf(out, "  %s:\n", measurement->variant);
		print_and_free(histogram_bars(measurement, report->run->tsc_hz, report->in_full),
		               out);
	}
}

static void print_table(const struct report *report, const struct table *table)
{
	fprintf(report->out, "\nTable %s\n", table->name);
	print_and_free(view_table(report, table), report->out);
	print_omitted(report->out, table->rows->len, view_rows_shown(report, table));
}

/* A failed test's reason is its first failure, which need not be said twice. */
static void print_notes(FILE *out, const char *margin, const GArray *notes, const char *reason)
{
	for_each_element(struct note, note, notes)
		if (strcmp(note->text, reason) != 0)
			fprintf(out, "%s%s: %s\n", margin, note->kind, note->text);
}

/* Prints tests that have the same verdict and reason as one paragraph. */
static void print_alike(FILE *out, const GPtrArray *tests)
{
	static const char *const labels[] = {[VERDICT_PASS] = "pass",
	                                     [VERDICT_FAIL] = "FAIL",
	                                     [VERDICT_SKIP] = "skip",
	                                     [VERDICT_NONE] = "LOST"};
	const struct outcome *first = tests->pdata[0];
	int column = fprintf(out, "  %s", labels[first->verdict]);

	for_each_pointer(struct outcome, test, tests) {
		if (test != first && column + strlen(test->name) + 2 > LINE_WIDTH)
			column = fprintf(out, "\n" MARGIN "%s", test->name) - 1;
		else
			column += fprintf(out, "  %s", test->name);
	}
	putc('\n', out);
	if (*first->reason)
		fprintf(out, MARGIN "- %s\n", first->reason);
	print_notes(out, MARGIN "- ", first->notes, first->reason);
}

static void print_tests(FILE *out, const struct run *run, enum verdict verdict)
{
	g_autoptr(GPtrArray) paragraphs =
	        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_reason = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_pointer(struct outcome, test, run->outcomes) {
		if (test->verdict != verdict)
			continue;

		const bool alone = test->notes->len || verdict == VERDICT_FAIL;
		GPtrArray *alike = alone ? NULL : g_hash_table_lookup(by_reason, test->reason);

		if (!alike)
			g_ptr_array_add(paragraphs, alike = g_ptr_array_new());
		if (!alone)
			g_hash_table_insert(by_reason, (void *)test->reason, alike);
		g_ptr_array_add(alike, (void *)test);
	}
	for_each_pointer(GPtrArray, alike, paragraphs)
		print_alike(out, alike);
}

void report_text(const struct report *report)
{
	static const enum verdict order[] = {VERDICT_SKIP, VERDICT_PASS, VERDICT_FAIL,
	                                     VERDICT_NONE};
	const struct run *run = report->run;
	g_autoptr(GPtrArray) families = view_families(run);
	g_autoptr(GPtrArray) problems = run_problems(run);
	g_autofree char *summary = view_summary(run);
	FILE *out = report->out;

	fprintf(out, "%s\n", run_caveat(run));
	print_and_free(view_machine(run), out);
	if (run->measurements->len && !run->tsc_hz)
		fputs("The TSC's rate is unknown, so times are in ticks only.\n", out);
	for_each_pointer(GPtrArray, family, families)
		print_family(report, family);
	for_each_pointer(struct table, table, run->tables)
		if (view_lists(report, table))
			print_table(report, table);
	soaks_print_text(out, run);
	if (run->outcomes->len)
		fputs("\nTests\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		print_tests(out, run, order[i]);
	putc('\n', out);
	print_notes(out, "", run->notes, "");
	fprintf(out, "%s\n", summary);
	if (run->measurements->len)
		fprintf(out, "%s\n", run_caveat(run));
	for_each_pointer(char, problem, problems)
		fprintf(out, "PROBLEM: %s\n", problem);
}
