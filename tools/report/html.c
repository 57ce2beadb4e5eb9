/* The report as a page: the summary, and then the detail, folded by family of tests. */
#include "tools/report/cpu_map.h"
#include "tools/report/markup.h"
#include "tools/report/overview.h"
#include "tools/report/page.h"
#include "tools/report/plot.h"
#include "tools/report/prose.h"
#include "tools/report/repeat.h"
#include "tools/report/section.h"
#include "tools/report/view.h"

#define PLOTS_UNFOLDED 2
/* These leave room in the page for every family. A plot takes about 30 KB. */
#define MOST_PLOTS 80
#define MOST_ROWS 500
#define MOST_FAMILIES 100
#define ROWS_OF_AN_EVENT 12 /* in the summary */

struct page {
	const struct report *report;
	FILE *out;
	GPtrArray *series; /* each a GPtrArray of struct measurement */
	GHashTable *plots;
};

static void print_omitted(FILE *out, unsigned count, unsigned shown)
{
	if (shown < count)
		fprintf(out,
		        "<p>%u more are left out here; JSON, and text with <code>--full</code>, "
		        "have "
		        "them.</p>\n",
		        count - shown);
}

static void print_notes(FILE *out, const GArray *notes, const char *but)
{
	for_each_element(struct note, note, notes)
		if (strcmp(note->text, but) != 0)
			markup(out, "<div><i>%s:</i> %s</div>\n", note->kind, note->text);
}

static void print_notice(const struct page *page, const char *class, const GPtrArray *tests)
{
	const struct outcome *test = tests->pdata[0];
	const char *remark = gate_standing(page->report->judgement->gate, test).remark;
	g_autofree char *names = overview_name_tests(tests);
	g_autofree char *command = repeat_command(page->report->run, test->name);

	markup(page->out, "<div class=\"%s\"><b>%s</b>: %s\n", class, names,
	       *remark ? remark : verdict_names[test->verdict]);
	if (*test->reason)
		markup(page->out, "<div>%s</div>\n", test->reason);
	print_notes(page->out, test->notes, test->reason);
	markup(page->out, "<div><i>Again:</i> <code>%s</code></div></div>\n", command);
}

static void print_troubles(const struct page *page)
{
	const struct report *report = page->report;
	g_autoptr(GPtrArray) failures = overview_failures(report);

	for_each_pointer(char, problem, report->judgement->problems)
		markup(page->out, "<p class=\"problem\">%s</p>\n", problem);
	for_each_element(struct ruling, ruling, report->judgement->rulings)
		if (ruling->result != RULING_HELD)
			markup(page->out, "<p class=\"problem\">%s</p>\n", ruling->sentence);
	for_each_pointer(GPtrArray, tests, failures)
		if (page_has_room(page->out))
			print_notice(page, "problem", tests);
}

static void print_errata(const struct page *page)
{
	g_autoptr(GPtrArray) one = g_ptr_array_new();

	for_each_pointer(struct outcome, test, page->report->run->outcomes) {
		if (test->verdict != VERDICT_PASS || !page_has_room(page->out) ||
		    (!outcome_has_note(test, "erratum") && !outcome_has_note(test, "warning")))
			continue;
		g_ptr_array_set_size(one, 0);
		g_ptr_array_add(one, (void *)test);
		print_notice(page, "caveat", one);
	}
}

static void print_skips(const struct page *page)
{
	g_autoptr(GPtrArray) skips = overview_skips(page->report);

	if (!skips->len)
		return;
	fputs("<h2>Skipped</h2>\n<ul>\n", page->out);
	for_each_pointer(GPtrArray, tests, skips) {
		g_autofree char *names = overview_name_tests(tests);

		markup(page->out, "<li><i>%s:</i> %s</li>\n", names,
		       ((const struct outcome *)tests->pdata[0])->reason);
	}
	fputs("</ul>\n", page->out);
}

static void print_rows(const struct page *page, const struct table *table, unsigned rows,
                       unsigned of)
{
	if (!page_has_room(page->out))
		return;
	rows = MIN(rows, MOST_ROWS);
	markup(page->out, "<h3>%s</h3>\n", table->name);
	page_add_grid(page->out, view_table(page->report, table, rows));
	print_omitted(page->out, of, rows);
}

static void print_summary(const struct page *page)
{
	const struct report *report = page->report;
	const struct run *run = report->run;
	g_autoptr(GPtrArray) latencies = overview_main_latencies(run, UINT_MAX);
	FILE *out = page->out;

	markup(out, "<p class=\"caveat\">%s</p>\n", run_caveat(run));
	print_troubles(page);
	print_errata(page);
	print_notes(out, run->notes, "");
	page_add_grid(out, overview_machine(run));
	fputs("<h2>Tests</h2>\n", out);
	page_add_grid(out, overview_families(report));
	g_ptr_array_extend_and_steal(latencies, overview_wanted_measurements(run));
	if (latencies->len)
		fputs("<h2>Main measurements</h2>\n", out);
	fputs("<div class=\"nowrap shapes\">", out);
	page_add_grid(out, overview_quantiles(run, latencies));
	fputs("</div>\n", out);
	if (latencies->len) {
		plot_print(out, page->plots, latencies->pdata[0], run->tsc_hz);
		g_hash_table_remove(page->plots, latencies->pdata[0]); /* once is enough */
	}
	sections_print_html(out, run);
	for_each_pointer(struct table, table, run->tables) {
		g_autoptr(GPtrArray) rows = sections_rows_wanted(table, ROWS_OF_AN_EVENT);

		if (rows->len)
			print_rows(page, &(struct table){table->name, rows}, rows->len,
			           table->rows->len);
	}
	print_skips(page);
}

/* The first case of each series comes before the second of any. */
static GHashTable *draw_plots(const struct report *report, const GPtrArray *series)
{
	g_autoptr(GPtrArray) chosen = overview_main_latencies(report->run, 1);

	for (unsigned i = 0; i < MOST_PLOTS; i++)
		for_each_pointer(GPtrArray, cases, series)
			if (chosen->len < MOST_PLOTS && i < view_shown(report, cases->len) &&
			    !g_ptr_array_find(chosen, cases->pdata[i], NULL))
				g_ptr_array_add(chosen, cases->pdata[i]);
	return plots_draw(chosen, report->run->tsc_hz);
}

static void print_plots(const struct page *page, const GPtrArray *cases, unsigned count)
{
	unsigned drawn = 0;

	for (unsigned i = 0; i < count; i++) {
		if (!g_hash_table_contains(page->plots, cases->pdata[i]))
			continue;
		if (drawn++ == PLOTS_UNFOLDED)
			fputs("<details><summary>More plots</summary>\n", page->out);
		plot_print(page->out, page->plots, cases->pdata[i], page->report->run->tsc_hz);
	}
	if (drawn > PLOTS_UNFOLDED)
		fputs("</details>\n", page->out);
}

static void print_series(const struct page *page, const GPtrArray *cases)
{
	const struct measurement *first = cases->pdata[0];
	const unsigned shown = MIN(view_shown(page->report, cases->len), MOST_ROWS);
	FILE *out = page->out;

	markup(out, "<h3>%s</h3>\n<p><i>Start:</i> %s. <i>End:</i> %s.</p>\n", first->name,
	       first->from, first->to);
	cpu_maps_print(out, cases, page->report->run->tsc_hz);
	print_plots(page, cases, shown);
	page_add_grid(out, view_quantiles(page->report->run, cases, shown, false));
	print_omitted(out, cases->len, shown);
}

static void print_verdicts(const struct page *page, const char *family)
{
	FILE *out = page->out;

	fputs("<div class=\"grid\"><table>\n", out);
	for_each_pointer(struct outcome, test, page->report->run->outcomes) {
		const char *verdict = verdict_names[test->verdict];

		if (!page_has_room(out) || family_of(test->name) != family ||
		    !view_covers(page->report, test->name))
			continue;
		markup(out, "<tr><td class=\"%s\">%s</td><td>%s</td><td>%s",
		       test->verdict == VERDICT_NONE ? "fail" : verdict, verdict, test->name,
		       test->reason);
		print_notes(out, test->notes, test->reason);
		fputs("</td></tr>\n", out);
	}
	fputs("</table></div>\n", out);
}

/* That of the test that made the record; "" outside any test. */
static const char *family_of_entry(const struct entry *entry)
{
	g_autofree char *test = entry_text(entry, "test");

	return family_of(test ? test : "");
}

static const char *family_of_series(const GPtrArray *cases)
{
	return family_of(((const struct measurement *)cases->pdata[0])->name);
}

static void print_tables(const struct page *page, const char *family)
{
	for_each_pointer(struct table, table, page->report->run->tables)
		if (view_lists(page->report, table) &&
		    family_of_entry(table->rows->pdata[0]) == family)
			print_rows(page, table, view_rows_shown(page->report, table),
			           table->rows->len);
}

static void print_family(const struct page *page, const char *family)
{
	markup(page->out, "<details%s><summary>%s</summary>\n", page->report->shown ? " open" : "",
	       family);
	print_verdicts(page, family);
	for_each_pointer(GPtrArray, cases, page->series)
		if (page_has_room(page->out) && family_of_series(cases) == family)
			print_series(page, cases);
	print_tables(page, family);
	fputs("</details>\n", page->out);
}

static void add_family(GPtrArray *families, const char *family)
{
	if (*family && families->len < MOST_FAMILIES && !g_ptr_array_find(families, family, NULL))
		g_ptr_array_add(families, (void *)family);
}

static void print_detail(const struct page *page)
{
	const struct run *run = page->report->run;
	g_autoptr(GPtrArray) families = g_ptr_array_new();
	g_autofree char *nmis = overview_nmis(run);

	for_each_pointer(struct outcome, test, run->outcomes)
		if (view_covers(page->report, test->name))
			add_family(families, family_of(test->name));
	for_each_pointer(GPtrArray, cases, page->series)
		add_family(families, family_of_series(cases));
	for_each_pointer(struct table, table, run->tables)
		if (view_lists(page->report, table))
			add_family(families, family_of_entry(table->rows->pdata[0]));
	fputs("<h2>Detail</h2>\n<details><summary>The machine</summary>\n", page->out);
	page_add_grid(page->out, view_machine(run));
	print_tables(page, family_of(""));
	markup(page->out, "<p>%s</p></details>\n", nmis ? nmis : "");
	for_each_pointer(char, family, families)
		print_family(page, family);
}

void report_html(const struct report *report)
{
	g_autoptr(GPtrArray) series = view_series(report);
	g_autoptr(GHashTable) plots = draw_plots(report, series);
	g_autofree char *verdict = overview_verdict(report);
	struct draft draft;
	const struct page page = {report, draft_open(&draft), series, plots};

	print_summary(&page);
	print_detail(&page);

	g_autofree char *body = draft_close(&draft);

	page_print(report->out, report->judgement->status, verdict, body);
}
