/* The Test Anything Protocol: a point for each test and rule, and a failing one for each problem.
 */
#include "tools/report/report.h"

/* An unescaped '#' would let a name end in a directive, such as "# SKIP". */
static void print_escaped(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '#' || *text == '\\')
			putc('\\', out);
		putc(*text, out);
	}
}

static void print_point(const struct report *report, bool ok, unsigned number,
                        const char *description)
{
	fprintf(report->out, "%s %u - ", ok ? "ok" : "not ok", number);
	if (report->among_others) {
		print_escaped(report->out, report->machine);
		fputs(": ", report->out);
	}
	print_escaped(report->out, description);
}

static void print_notes(FILE *out, const GArray *notes)
{
	for_each_element(struct note, note, notes)
		fprintf(out, "# %s: %s\n", note->kind, note->text);
}

static void print_test(const struct report *report, unsigned number, const struct outcome *test)
{
	const struct standing standing = gate_standing(report->judgement->gate, test);
	FILE *out = report->out;

	print_point(report, standing.verdict == VERDICT_PASS || standing.verdict == VERDICT_SKIP,
	            number, test->name);
	if (*standing.remark)
		fprintf(out, "\n# %s", standing.remark);
	if (standing.verdict == VERDICT_SKIP)
		fprintf(out, " # SKIP %s", test->reason);
	else if (test->verdict != VERDICT_PASS)
		fprintf(out, "\n# %s", test->reason);
	putc('\n', out);
	print_notes(out, test->notes);
}

unsigned tap_print_points(const struct report *report, unsigned last_number)
{
	const struct run *run = report->run;
	unsigned number = last_number;
	FILE *out = report->out;

	fprintf(out, "# %s\n", run_caveat(run));
	print_notes(out, run->notes);
	for_each_pointer(struct outcome, test, run->outcomes)
		print_test(report, ++number, test);
	for_each_element(struct ruling, ruling, report->judgement->rulings) {
		print_point(report, ruling->result == RULING_HELD, ++number, ruling->sentence);
		putc('\n', out);
	}
	for_each_pointer(char, problem, report->judgement->problems) {
		print_point(report, false, ++number, problem);
		putc('\n', out);
	}
	return number;
}

void report_tap(const struct report *report)
{
	fprintf(report->out, TAP_HEAD "1..%u\n",
	        report->run->outcomes->len + report->judgement->rulings->len +
	                report->judgement->problems->len);
	tap_print_points(report, 0);
}
