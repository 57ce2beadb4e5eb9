/* JUnit XML: a case for each test and rule, and one with an error for each problem of the run. */
#include "tools/report/markup.h"
#include "tools/report/report.h"

static void print_properties(FILE *out, const struct run *run)
{
	fputs("    <properties>\n", out);
	markup(out, "      <property name=\"caveat\" value=\"%s\"/>\n", run_caveat(run));
	for_each_element(struct field, field, run->machine) {
		g_autofree char *key = span_text(field->key), *value = field_text(field);

		markup(out, "      <property name=\"%s\" value=\"%s\"/>\n", key, value);
	}
	fputs("    </properties>\n", out);
}

/* CI systems tell cases apart by class and name, so several runs need classes of their own. */
static char *class_of(const struct report *report, const char *test)
{
	const int area = (int)strcspn(test, ".");

	if (report->among_others)
		return g_strdup_printf("pmuscope.%s.%.*s", report->machine, area, test);
	return g_strdup_printf("pmuscope.%.*s", area, test);
}

static void print_case(const struct report *report, const struct outcome *test)
{
	static const char *const elements[] = {
	        [VERDICT_FAIL] = "failure", [VERDICT_SKIP] = "skipped", [VERDICT_NONE] = "error"};
	const struct standing standing = gate_standing(report->judgement->gate, test);
	const char *joint = *standing.remark && *test->reason ? ": " : "";
	g_autofree char *message = g_strconcat(standing.remark, joint, test->reason, NULL);
	g_autofree char *class = class_of(report, test->name);
	const bool is_excused = standing.verdict == VERDICT_PASS && *standing.remark;
	FILE *out = report->out;

	markup(out, "    <testcase classname=\"%s\" name=\"%s\">", class, test->name);
	if (standing.verdict != VERDICT_PASS)
		markup(out, "<%s message=\"%s\"/>", elements[standing.verdict], message);
	if (test->notes->len || is_excused) {
		fputs("<system-out>", out);
		if (is_excused)
			markup(out, "%s\n", message);
		for_each_element(struct note, note, test->notes)
			markup(out, "%s: %s\n", note->kind, note->text);
		fputs("</system-out>", out);
	}
	fputs("</testcase>\n", out);
}

static void print_rulings(const struct report *report)
{
	static const char *const elements[] = {[RULING_FIRED] = "failure", [RULING_VOID] = "error"};
	g_autofree char *class = class_of(report, "gate");
	unsigned number = 0;

	for_each_element(struct ruling, ruling, report->judgement->rulings) {
		markup(report->out, "    <testcase classname=\"%s\" name=\"rule %u\">", class,
		       ++number);
		if (ruling->result == RULING_HELD)
			markup(report->out, "<system-out>%s</system-out>", ruling->sentence);
		else
			markup(report->out, "<%s message=\"%s\"/>", elements[ruling->result],
			       ruling->sentence);
		fputs("</testcase>\n", report->out);
	}
}

void junit_print_suite(const struct report *report)
{
	const struct run *run = report->run;
	const struct judgement *judgement = report->judgement;
	g_autofree char *class = class_of(report, "run");
	size_t rulings[RULING_VOID + 1] = {0};
	FILE *out = report->out;
	unsigned number = 0;

	for_each_element(struct ruling, ruling, judgement->rulings)
		rulings[ruling->result]++;
	markup(out, "  <testsuite name=\"%s\"",
	       report->among_others ? report->machine : "pmuscope");
	fprintf(out, " tests=\"%u\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
	        run->outcomes->len + judgement->rulings->len + judgement->problems->len,
	        judgement->standings[VERDICT_FAIL] + rulings[RULING_FIRED],
	        judgement->standings[VERDICT_NONE] + rulings[RULING_VOID] +
	                judgement->problems->len,
	        judgement->standings[VERDICT_SKIP]);
	print_properties(out, run);
	for_each_pointer(struct outcome, test, run->outcomes)
		print_case(report, test);
	print_rulings(report);
	for_each_pointer(char, problem, judgement->problems)
		markup(out,
		       "    <testcase classname=\"%s\" name=\"problem %u\">"
		       "<error message=\"%s\"/></testcase>\n",
		       class, ++number, problem);
	fputs("  </testsuite>\n", out);
}

void report_junit(const struct report *report)
{
	fputs(JUNIT_HEAD, report->out);
	junit_print_suite(report);
	fputs(JUNIT_FOOT, report->out);
}
