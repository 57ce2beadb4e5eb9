#include "tools/report/request.h"

#include <unistd.h>

#include "lib/catalog.h"

/* "ibs" stands for "ibs.*". */
static char *shown_globs(const char *given)
{
	g_autoptr(GRegex) family = g_regex_new("(?<=^|,)-?\\w+(?=,|$)", G_REGEX_RAW, 0, NULL);

	return g_regex_replace(family, given, -1, 0, "\\0.*", 0, NULL);
}

struct request request_parse(const struct report_flags *given)
{
	const struct request request = {
	        .format = choose("--format", given->format, REPORT_FORMATS),
	        .in_full = given->in_full,
	        .shown = given->shown ? shown_globs(given->shown) : NULL,
	        .gate = gate_parse(given->fail_on, given->require, given->expect_fail),
	};
	g_autofree char *gnuplot = g_find_program_in_path("gnuplot");

	if (request.format == REPORT_HTML && !gnuplot)
		die("--format html needs gnuplot, which on Debian is the package gnuplot-nox");
	if (request.shown && request.format != REPORT_TEXT && request.format != REPORT_HTML)
		die("--show is for text and HTML; the other formats always hold every test");
	return request;
}

/* Only the gate's doing: a test that failed by itself is what every format is about. */
static void say_standings(const struct report *report, const char *prefix)
{
	const struct outcome *first = NULL;
	unsigned count = 0;

	for_each_pointer(struct outcome, test, report->run->outcomes) {
		if (test->verdict == VERDICT_FAIL ||
		    gate_standing(report->judgement->gate, test).verdict != VERDICT_FAIL)
			continue;
		if (!first)
			first = test;
		count++;
	}
	if (first)
		say("%s%s fails the gate: %s", prefix, first->name,
		    gate_standing(report->judgement->gate, first).remark);
	if (count > 1)
		say("%s%u more tests fail the gate", prefix, count - 1);
}

void say_what_is_wrong(const struct report *report, enum report_format format)
{
	g_autofree char *prefix =
	        report->among_others ? g_strconcat(report->machine, ": ", NULL) : g_strdup("");

	if (format == REPORT_TEXT && isatty(STDOUT_FILENO))
		return;
	for_each_pointer(char, problem, report->judgement->problems)
		say("%s%s", prefix, problem);
	for_each_element(struct ruling, ruling, report->judgement->rulings)
		if (ruling->result != RULING_HELD)
			say("%s%s", prefix, ruling->sentence);
	say_standings(report, prefix);
}

static bool shows_a_test(const char *globs, const struct run *run)
{
	for_each_pointer(struct outcome, test, run->outcomes)
		if (catalog_selects(globs, test->name))
			return true;
	for_each_element(struct measurement, measurement, run->measurements)
		if (catalog_selects(globs, measurement->name))
			return true;
	return false;
}

enum status report_boot(const struct request *request, const struct boot_log *boot,
                        const char *machine)
{
	struct run *run = run_assemble(boot);
	struct judgement judgement = gate_judge(&request->gate, run);
	enum status status = judgement.status;
	struct report report = {.out = stdout,
	                        .run = run,
	                        .in_full = request->in_full,
	                        .shown = request->shown,
	                        .machine = machine,
	                        .judgement = &judgement};

	if (report.shown && !shows_a_test(report.shown, run)) {
		say("'%s' matches no test of the run, so this is the summary", report.shown);
		report.shown = NULL;
		status = MAX(status, STATUS_USAGE);
	}
	report_write(&report, request->format);
	flush_output();
	say_what_is_wrong(&report, request->format);
	judgement_clear(&judgement);
	run_free(run);
	return status;
}
