/*
 * The report for a terminal. What matters most comes last, where it stays on the screen. Unless the
 * user asks for detail, it is the most generous of some summaries that fits one screen.
 */
#include "tools/report/detail.h"
#include "tools/report/overview.h"
#include "tools/report/prose.h"
#include "tools/report/repeat.h"
#include "tools/report/section.h"
#include "tools/report/view.h"

#define SCREEN_LINES 50
#define EVERY UINT_MAX
#define AGAIN "    again:"

struct plan {
	enum {
		WITH_HISTOGRAMS,
		EVERY_CASE,
		MAIN_LATENCIES
	} measurements;
	bool with_findings; /* the tables and observations of every test */
	unsigned latencies, skip_reasons, rows_of_an_event;
};

static const struct plan plans[] = {
        {WITH_HISTOGRAMS, .with_findings = true, .skip_reasons = EVERY, .rows_of_an_event = EVERY},
        {EVERY_CASE, .with_findings = true, .skip_reasons = EVERY, .rows_of_an_event = EVERY},
        {EVERY_CASE, .skip_reasons = EVERY, .rows_of_an_event = EVERY},
        {MAIN_LATENCIES, .latencies = EVERY, .skip_reasons = EVERY, .rows_of_an_event = 20},
        {MAIN_LATENCIES, .latencies = 4, .skip_reasons = EVERY, .rows_of_an_event = 12},
        {MAIN_LATENCIES, .latencies = 4, .skip_reasons = 10, .rows_of_an_event = 10},
        {MAIN_LATENCIES, .latencies = 4, .skip_reasons = 7, .rows_of_an_event = 8},
        {MAIN_LATENCIES, .latencies = 4, .skip_reasons = 5, .rows_of_an_event = 6},
        {MAIN_LATENCIES, .latencies = 3, .skip_reasons = 3, .rows_of_an_event = 4},
        {MAIN_LATENCIES, .latencies = 2, .skip_reasons = 1, .rows_of_an_event = 3},
};

static void print_block(struct grid *grid, FILE *out)
{
	if (grid_has_content(grid)) {
		putc('\n', out);
		grid_print(grid, out);
	}
	grid_free(grid);
}

/* A shell takes it as one command, however many lines it has. */
static void print_repeat(FILE *out, const struct run *run, const char *test)
{
	g_autoptr(GPtrArray) words = repeat_words(run, test);
	size_t column = (size_t)fprintf(out, AGAIN);

	for_each_pointer(char, word, words) {
		if (column + strlen(word) + strlen("  \\") > LINE_WIDTH)
			column = (size_t)fprintf(out, " \\\n%*s", (int)strlen(AGAIN), "");
		column += (size_t)fprintf(out, " %s", word);
	}
	putc('\n', out);
}

static void print_measurements(const struct report *report, const struct plan *plan)
{
	const struct run *run = report->run;
	g_autoptr(GPtrArray) rows = overview_main_latencies(run, plan->latencies);
	g_autoptr(GPtrArray) wanted = overview_wanted_measurements(run);

	if (plan->measurements == WITH_HISTOGRAMS) {
		detail_print_measurements(report);
		return;
	}
	if (plan->measurements == EVERY_CASE) {
		for_each_element(struct measurement, measurement, run->measurements)
			g_ptr_array_add(rows, (void *)measurement);
	} else {
		g_ptr_array_extend(rows, wanted, NULL, NULL);
	}
	print_block(overview_quantiles(run, rows), report->out);
}

static void print_tables(const struct report *report, const struct plan *plan)
{
	for_each_pointer(struct table, table, report->run->tables) {
		g_autoptr(GPtrArray) rows = sections_rows_wanted(table, plan->rows_of_an_event);
		struct field test;

		if (rows->len)
			detail_print_table(report, &(struct table){table->name, rows}, rows->len,
			                   table->rows->len);
		else if (plan->with_findings && view_is_for_reading(table) &&
		         entry_find(table->rows->pdata[0], "test", &test))
			detail_print_table(report, table, view_rows_shown(report, table),
			                   table->rows->len);
	}
}

static void print_skips(const struct report *report, unsigned most)
{
	g_autoptr(GPtrArray) skips = overview_skips(report);

	for (unsigned i = 0; i < MIN(skips->len, most); i++) {
		const GPtrArray *tests = skips->pdata[i];
		g_autofree char *names = overview_name_tests(tests);

		fprintf(report->out, "skipped %s: %s\n", names,
		        ((const struct outcome *)tests->pdata[0])->reason);
	}
	if (skips->len > most)
		fprintf(report->out, "skipped others, for %u more reasons\n", skips->len - most);
}

/* Of the tests that do not fail the run. */
static void print_notes(const struct report *report, bool with_observations)
{
	FILE *out = report->out;

	for_each_pointer(struct outcome, test, report->run->outcomes) {
		const struct standing standing = gate_standing(report->judgement->gate, test);

		if (standing.verdict == VERDICT_FAIL || standing.verdict == VERDICT_NONE)
			continue;
		if (*standing.remark)
			fprintf(out, "expected failure in %s: %s\n", test->name, test->reason);
		for_each_element(struct note, note, test->notes)
			if (strcmp(note->kind, "failure") != 0 &&
			    (strcmp(note->kind, "observation") != 0 || with_observations ||
			     sections_want_test(test->name)))
				fprintf(out, "%s in %s: %s\n", note->kind, test->name, note->text);
		if (outcome_has_note(test, "erratum"))
			print_repeat(out, report->run, test->name);
	}
}

static void print_summary(const struct report *report, const struct plan *plan,
                          const char *sections)
{
	struct grid *machine = overview_machine(report->run);
	FILE *out = report->out;

	grid_print(machine, out);
	grid_free(machine);
	print_block(overview_families(report), out);
	print_measurements(report, plan);
	print_tables(report, plan);
	fprintf(out, "%s\n", sections);
	print_skips(report, plan->skip_reasons);
	print_notes(report, plan->with_findings);
	if (plan->measurements != WITH_HISTOGRAMS)
		fputs("For more, add --show with a family of tests, such as --show nmi, or "
		      "--full.\n",
		      out);
}

static void print_closing(const struct report *report)
{
	const struct run *run = report->run;
	g_autofree char *nmis = overview_nmis(run);
	FILE *out = report->out;

	for_each_element(struct note, note, run->notes)
		fprintf(out, "%s: %s\n", note->kind, note->text);
	for_each_element(struct ruling, ruling, report->judgement->rulings)
		if (ruling->result == RULING_HELD)
			fprintf(out, "within the limit %s\n", ruling->sentence);
	if (run->measurements->len && !run->tsc_hz)
		fputs("The TSC's rate is unknown, so times are in ticks only.\n", out);
	if (nmis)
		fprintf(out, "%s.\n", nmis);
	fprintf(out, "%s\n", run_caveat(run));
}

/* A failed test's reason is its first failure, which need not be said twice. */
static void print_failure(const struct report *report, const GPtrArray *tests)
{
	const struct outcome *test = tests->pdata[0];
	const char *remark = gate_standing(report->judgement->gate, test).remark;
	g_autofree char *names = overview_name_tests(tests);
	FILE *out = report->out;

	fprintf(out, "\n%s %s\n", test->verdict == VERDICT_NONE ? "LOST" : "FAIL", names);
	if (*remark)
		fprintf(out, "    %s%s\n", tests->len > 1 ? "for each, " : "", remark);
	if (*test->reason)
		fprintf(out, "    %s\n", test->reason);
	for_each_element(struct note, note, test->notes)
		if (strcmp(note->text, test->reason) != 0)
			fprintf(out, "    %s: %s\n", note->kind, note->text);
	print_repeat(out, report->run, test->name);
}

/* These lines are not wrapped, so that they can be searched for. */
static void print_verdict(const struct report *report)
{
	g_autoptr(GPtrArray) failures = overview_failures(report);
	g_autofree char *verdict = overview_verdict(report);
	FILE *out = report->out;

	for_each_pointer(GPtrArray, tests, failures)
		print_failure(report, tests);
	if (report->judgement->status != STATUS_OK)
		putc('\n', out);
	for_each_element(struct ruling, ruling, report->judgement->rulings)
		if (ruling->result != RULING_HELD)
			fprintf(out, "%s %s\n", ruling->result == RULING_FIRED ? "FAIL" : "ERROR",
			        ruling->sentence);
	for_each_pointer(char, problem, report->judgement->problems)
		fprintf(out, "PROBLEM: %s\n", problem);
	fprintf(out, "%s\n", verdict);
}

/* NULL if the plan does not fit, and is not the last. The caller frees the text. */
static char *try_plan(struct report report, const struct plan *plan, const char *sections)
{
	struct draft draft;

	if (plan->measurements != MAIN_LATENCIES && report.run->measurements->len > SCREEN_LINES)
		return NULL;
	report.out = draft_open(&draft);
	print_summary(&report, plan, sections);
	print_closing(&report);

	g_autofree char *text = draft_close(&draft);
	g_autofree char *wrapped = prose_wrap(text);

	if (prose_lines(wrapped) < SCREEN_LINES || plan == &plans[ARRAY_SIZE(plans) - 1])
		return g_steal_pointer(&wrapped);
	return NULL;
}

static void print_one_screen(const struct report *report)
{
	g_autofree char *summary = NULL;
	struct draft draft;

	sections_print_text(draft_open(&draft), report->run);

	g_autofree char *sections = draft_close(&draft);

	for (const struct plan *plan = plans; !summary; plan++)
		summary = try_plan(*report, plan, sections);
	fputs(summary, report->out);
}

void report_text(const struct report *report)
{
	if (report->in_full || report->shown) {
		detail_print(report);
		print_closing(report);
	} else {
		print_one_screen(report);
	}
	print_verdict(report);
}
