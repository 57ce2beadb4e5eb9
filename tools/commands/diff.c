#include "tools/command.h"
#include "tools/diff/print.h"
#include "tools/diff/rules.h"
#include "tools/log/file.h"
#include "tools/log/health.h"

#define FORMATS "text|json"

static char **rule_lists, **more_logs[AGES], *format;

/* Adds each run in the log as a boot. Returns whether all are complete. */
static bool add_log(GPtrArray *runs, const char *path)
{
	const struct log *log = log_read(path);
	bool complete = true;

	for_each_pointer(struct boot_log, boot, log->boots) {
		struct run *run = run_assemble(boot);
		g_autoptr(GPtrArray) problems = run_problems(run);

		if (run->error)
			die("%s: %s", path, (char *)problems->pdata[0]);
		for_each_pointer(char, problem, problems)
			say("%s: %s", path, problem);
		complete &= run_is_complete(run);
		g_ptr_array_add(runs, run);
	}
	return complete;
}

COMMAND(diff, .usage = "OLD NEW", .least = 2, .most = 2,
        .summary = "Compare two logs: the machine, the verdicts and each distribution",
        .about = "Each run in a log counts as a boot. A rule fires on a change that is past its "
                 "limit\n"
                 "and beyond the noise:\n\n"
                 "  p99>+10%         a p99 rose by more than 10%; also min, p50, p999 and max\n"
                 "  nmi.*:p50<-5%    the median of a measurement that the glob matches fell\n"
                 "  nmi.self:p99>5us a boot of NEW is past that limit, whatever OLD was\n"
                 "  per_call>+5%     an event's count in the table of your own code rose\n"
                 "  verdict          a test newly fails, or no longer passes",
        .flags = FLAGS(REPEATED_FLAG("fail-on", &rule_lists, "RULE,...", "exit 1 if a rule fires"),
                       REPEATED_FLAG("old", &more_logs[OLD], "LOG", "more boots for the old side"),
                       REPEATED_FLAG("new", &more_logs[NEW], "LOG", "more boots for the new side"),
                       TEXT_FLAG("format", &format, FORMATS, "the form of the output")))
{
	const bool as_json = choose("--format", format, FORMATS);
	g_autoptr(GArray) rules = rules_parse(rule_lists);
	g_autoptr(GPtrArray) fired = g_ptr_array_new_with_free_func(g_free);
	struct comparison comparison;
	bool complete = true;

	for (enum age age = OLD; age < AGES; age++) {
		comparison.runs[age] = g_ptr_array_new();
		complete &= add_log(comparison.runs[age], arguments->words[age]);
		for (char **path = more_logs[age]; path && *path; path++)
			complete &= add_log(comparison.runs[age], *path);
	}
	comparison_make(&comparison);
	for_each_pointer(char, warning, comparison.warnings)
		say("warning: %s", warning);
	for_each_element(struct rule, rule, rules)
		if (!rule_apply(rule, &comparison, fired) && complete)
			die("--fail-on '%s' finds nothing to judge. A measurement must be in both "
			    "logs, "
			    "with the same samples= of 40 or more",
			    rule->text);
	if (as_json)
		comparison_print_json(&comparison, fired);
	else
		comparison_print_text(&comparison, fired);
	comparison_free(&comparison);
	if (!complete)
		return STATUS_INCOMPLETE;
	return fired->len ? STATUS_FAILED : STATUS_OK;
}
