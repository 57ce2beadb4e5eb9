/*
 * JUnit XML: a case for each test and rule, and one with an error for each problem of the run. It
 * follows Ant's schema, which has notes only in the suite, and insists on times that a log lacks.
 */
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

/* `element` is NULL for a pass. */
static void print_case(FILE *out, const char *class, const char *name, const char *element,
                       const char *message)
{
	markup(out, "    <testcase classname=\"%s\" name=\"%s\" time=\"0\">", class, name);
	if (element)
		markup(out, "<%s type=\"%s\" message=\"%s\"/>", element, element, message);
	fputs("</testcase>\n", out);
}

static void print_test(const struct report *report, const struct outcome *test, GString *remarks)
{
	static const char *const elements[] = {
	        [VERDICT_FAIL] = "failure", [VERDICT_SKIP] = "skipped", [VERDICT_NONE] = "error"};
	const struct standing standing = gate_standing(report->judgement->gate, test);
	const char *joint = *standing.remark && *test->reason ? ": " : "";
	g_autofree char *message = g_strconcat(standing.remark, joint, test->reason, NULL);
	g_autofree char *class = class_of(report, test->name);

	print_case(report->out, class, test->name, elements[standing.verdict], message);
	if (standing.verdict == VERDICT_PASS && *standing.remark)
		g_string_append_printf(remarks, "%s: %s\n", test->name, message);
	for_each_element(struct note, note, test->notes)
		g_string_append_printf(remarks, "%s: %s: %s\n", test->name, note->kind, note->text);
}

static void print_rulings(const struct report *report, GString *remarks)
{
	static const char *const elements[] = {[RULING_FIRED] = "failure", [RULING_VOID] = "error"};
	g_autofree char *class = class_of(report, "gate");
	unsigned number = 0;

	for_each_element(struct ruling, ruling, report->judgement->rulings) {
		g_autofree char *name = g_strdup_printf("rule %u", ++number);

		print_case(report->out, class, name, elements[ruling->result], ruling->sentence);
		if (ruling->result == RULING_HELD)
			g_string_append_printf(remarks, "%s: %s\n", name, ruling->sentence);
	}
}

void junit_print_suite(const struct report *report)
{
	const struct run *run = report->run;
	const struct judgement *judgement = report->judgement;
	g_autofree char *class = class_of(report, "run");
	g_autoptr(GString) remarks = g_string_new(NULL);
	static unsigned suites;
	size_t rulings[RULING_VOID + 1] = {0};
	FILE *out = report->out;
	unsigned number = 0;

	for_each_element(struct ruling, ruling, judgement->rulings)
		rulings[ruling->result]++;
	markup(out, "  <testsuite name=\"%s\"",
	       report->among_others ? report->machine : "pmuscope");
	fprintf(out, " package=\"pmuscope\" id=\"%u\" hostname=\"localhost\"", suites++);
	fputs(" timestamp=\"1970-01-01T00:00:00\" time=\"0\"", out);
	fprintf(out, " tests=\"%u\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
	        run->outcomes->len + judgement->rulings->len + judgement->problems->len,
	        judgement->standings[VERDICT_FAIL] + rulings[RULING_FIRED],
	        judgement->standings[VERDICT_NONE] + rulings[RULING_VOID] +
	                judgement->problems->len,
	        judgement->standings[VERDICT_SKIP]);
	print_properties(out, run);
	for_each_pointer(struct outcome, test, run->outcomes)
		print_test(report, test, remarks);
	print_rulings(report, remarks);
	for_each_pointer(char, problem, judgement->problems) {
		g_autofree char *name = g_strdup_printf("problem %u", ++number);

		print_case(out, class, name, "error", problem);
	}
	markup(out, "    <system-out>%s</system-out>\n    <system-err/>\n", remarks->str);
	fputs("  </testsuite>\n", out);
}

void report_junit(const struct report *report)
{
	fputs(JUNIT_HEAD, report->out);
	junit_print_suite(report);
	fputs(JUNIT_FOOT, report->out);
}
