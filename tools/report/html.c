/* One page that needs nothing else: no script, font or picture is fetched. */
#include "tools/report/cpu_map.h"
#include "tools/report/markup.h"
#include "tools/report/plot.h"
#include "tools/report/view.h"
#include "tools/soak/soak.h"

#define PLOTS_UNFOLDED 2

static const char head[] =
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<title>pmuscope report</title>\n<style>\n"
        "body { font: 14px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;\n"
        "  max-width: 940px; margin: 1.5em auto; padding: 0 1em }\n"
        "h1 { margin: 0 } h2 { border-bottom: 2px solid #ccd3dc; margin-bottom: 0 }\n"
        "h3 { margin: 1.3em 0 0 } p, details, nav { margin: .4em 0 } i { color: #5a6675 }\n"
        "a, summary { color: #1f5fa8; cursor: pointer }\n"
        "nav a { margin-right: 1em; display: inline-block }\n"
        ".caveat, .problem { padding: .4em .8em; border-left: 4px solid #d9a400 }\n"
        ".caveat { background: #fff7dc } .problem { border-color: #c62828; background: #fde8e8 }\n"
        ".grid { overflow-x: auto } table { border-collapse: collapse; font-size: 13px }\n"
        "th, td { padding: 1px 16px 1px 0; text-align: left; vertical-align: top }\n"
        "th { color: #5a6675 } td:first-child { white-space: nowrap }\n"
        "tr + tr:has(> :first-child:not(:empty)) { border-top: 1px solid #e6eaef }\n"
        ".number { text-align: right; font-variant-numeric: tabular-nums }\n"
        ".pass { color: #1b7a34 } .skip { color: #5a6675 }\n"
        ".fail { color: #c62828; font-weight: bold }\n"
        "figure { margin: .8em 0 } figcaption { font-weight: 600; font-size: 13px }\n"
        ".plots svg { width: 100% }\n"
        ".map { display: inline-block; margin-right: 1.5em; max-width: 100%; font-size: 12px }\n"
        ".map > svg { max-width: 100% } .unmeasured { fill: #eef1f5 }\n"
        "svg { font-size: 11px; fill: #2b3542 } .x { text-anchor: middle }\n"
        "</style></head><body>\n<h1>pmuscope report</h1>\n";

static void print_and_free(struct grid *grid, FILE *out)
{
	grid_print_html(grid, out);
	grid_free(grid);
}

static void print_omitted(FILE *out, unsigned count, unsigned shown)
{
	if (shown < count)
		fprintf(out, "<p>%u more are left out; <code>--full</code> shows them.</p>\n",
		        count - shown);
}

static void print_notes(FILE *out, const GArray *notes)
{
	for_each_element(struct note, note, notes)
		markup(out, "<div><i>%s:</i> %s</div>", note->kind, note->text);
}

static void print_overview(FILE *out, const struct run *run)
{
	g_autoptr(GPtrArray) problems = run_problems(run);
	g_autofree char *summary = view_summary(run);

	markup(out, "<p class=\"caveat\">%s</p>\n", run_caveat(run));
	for_each_pointer(char, problem, problems)
		markup(out, "<p class=\"problem\">%s</p>\n", problem);
	for_each_pointer(struct outcome, test, run->outcomes)
		if (test->verdict == VERDICT_FAIL)
			markup(out, "<p class=\"problem\">%s failed: %s</p>\n", test->name,
			       test->reason);
	markup(out, "<p><b>%s</b></p>\n", summary);
	print_notes(out, run->notes);
}

static void print_machine(FILE *out, const struct run *run)
{
	g_autofree char *cpu = run_machine_text(run, "cpu");
	g_autofree char *online = run_machine_text(run, "cpus_online");

	markup(out, "<details><summary>Machine: %s; CPUs online: %s</summary>\n", cpu ? cpu : "?",
	       online ? online : "?");
	print_and_free(view_machine(run), out);
	fputs("</details>\n", out);
}

static const struct measurement *first_of(const GPtrArray *families, unsigned index)
{
	return ((const GPtrArray *)families->pdata[index])->pdata[0];
}

static void print_links(FILE *out, const struct run *run, const GPtrArray *families)
{
	fputs("<nav><a href=\"#verdicts\"><b>Verdicts</b></a>", out);
	if (run->tables->len)
		fputs("<a href=\"#tables\"><b>Tables</b></a>", out);
	for (unsigned i = 0; i < families->len; i++)
		if (!i || strcmp(first_of(families, i)->name, first_of(families, i - 1)->name) != 0)
			markup(out, "<a href=\"#m%u\">%s</a>", i, first_of(families, i)->name);
	fputs("</nav>\n", out);
}

static GHashTable *draw_shown(const struct report *report, const GPtrArray *families)
{
	g_autoptr(GPtrArray) shown = g_ptr_array_new();

	for_each_pointer(GPtrArray, family, families)
		for (unsigned i = 0; i < view_shown(report, family->len); i++)
			g_ptr_array_add(shown, family->pdata[i]);
	return plots_draw(shown, report->run->tsc_hz);
}

static void print_plots(const struct report *report, GHashTable *plots, const GPtrArray *family,
                        unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (i == PLOTS_UNFOLDED)
			fprintf(report->out, "<details%s><summary>Plots of %u more</summary>\n",
			        report->in_full ? " open" : "", count - i);
		plot_print(report->out, plots, family->pdata[i], report->run->tsc_hz);
	}
	if (count > PLOTS_UNFOLDED)
		fputs("</details>\n", report->out);
}

static void print_family(const struct report *report, GHashTable *plots, const GPtrArray *families,
                         unsigned index)
{
	const GPtrArray *family = families->pdata[index];
	const struct measurement *first = first_of(families, index);
	const unsigned shown = view_shown(report, family->len);
	FILE *out = report->out;

	markup(out, "<h3 id=\"m%u\">%s</h3>\n<p><i>Start:</i> %s. <i>End:</i> %s.</p>\n", index,
	       first->name, first->from, first->to);
	cpu_maps_print(out, family, report->run->tsc_hz);
	print_plots(report, plots, family, shown);
	print_and_free(view_quantiles(report->run, family, shown, false), out);
	print_omitted(out, family->len, shown);
}

static void print_verdicts(FILE *out, const struct run *run)
{
	fputs("<h2 id=\"verdicts\">Verdicts</h2>\n<table>\n", out);
	for_each_pointer(struct outcome, test, run->outcomes) {
		const char *verdict = verdict_names[test->verdict];

		markup(out, "<tr><td class=\"%s\">%s</td><td>%s</td><td>%s",
		       test->verdict == VERDICT_NONE ? "fail" : verdict, verdict, test->name,
		       test->reason);
		print_notes(out, test->notes);
		fputs("</td></tr>\n", out);
	}
	fputs("</table>\n", out);
}

void report_html(const struct report *report)
{
	const struct run *run = report->run;
	g_autoptr(GPtrArray) families = view_families(run);
	g_autoptr(GHashTable) plots = draw_shown(report, families);
	FILE *out = report->out;

	fputs(head, out);
	print_overview(out, run);
	print_machine(out, run);
	print_links(out, run, families);
	soaks_print_html(out, run);
	if (families->len)
		fputs("<h2>Measurements</h2>\n", out);
	for (unsigned i = 0; i < families->len; i++)
		print_family(report, plots, families, i);
	if (run->tables->len)
		fputs("<h2 id=\"tables\">Tables</h2>\n", out);
	for_each_pointer(struct table, table, run->tables) {
		if (!view_lists(report, table))
			continue;
		markup(out, "<h3>%s</h3>\n", table->name);
		print_and_free(view_table(report, table), out);
		print_omitted(out, table->rows->len, view_rows_shown(report, table));
	}
	print_verdicts(out, run);
	fputs("</body></html>\n", out);
}
