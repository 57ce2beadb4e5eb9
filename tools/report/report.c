#include "tools/report/report.h"

#include <unistd.h>

#include "tools/command.h"

enum report_format report_choose_format(const char *name)
{
	const enum report_format format = choose("--format", name, REPORT_FORMATS);
	g_autofree char *gnuplot = g_find_program_in_path("gnuplot");

	if (format == REPORT_HTML && !gnuplot)
		die("--format html needs gnuplot, which on Debian is the package gnuplot-nox");
	return format;
}

void report_write(const struct report *report, enum report_format format)
{
	static void (*const writers[REPORT_FORMAT_COUNT])(const struct report *) = {
	        [REPORT_TEXT] = report_text, [REPORT_JSON] = report_json,
	        [REPORT_TAP] = report_tap,   [REPORT_JUNIT] = report_junit,
	        [REPORT_CSV] = report_csv,   [REPORT_HTML] = report_html,
	};

	writers[format](report);
}

enum status report_boot(const struct boot_log *boot, enum report_format format, bool in_full)
{
	struct run *run = run_assemble(boot);
	g_autoptr(GPtrArray) problems = run_problems(run);
	const enum status status = run_status(run);

	report_write(&(struct report){stdout, run, in_full}, format);
	flush_output();
	/* On a terminal, the text report has just ended with the same sentences. */
	if (format != REPORT_TEXT || !isatty(STDOUT_FILENO))
		for_each_pointer(char, problem, problems)
			say("%s", problem);
	run_free(run);
	return status;
}
