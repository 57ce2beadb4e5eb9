#include "tools/fleet/fleet.h"
#include "tools/log/file.h"

static struct report_flags wanted;
static char *run_number;

static bool wants_every_run(void)
{
	return run_number && g_ascii_strcasecmp(run_number, "all") == 0;
}

static void add_runs(struct fleet *fleet, const char *path, const GPtrArray *boots)
{
	for (unsigned i = 0; i < boots->len; i++) {
		g_autofree char *name = g_strdup_printf("%s:%u", path, i + 1);

		fleet_add(fleet, boots->len > 1 ? name : path, boots->pdata[i]);
	}
}

/* `number` is from 1, or 0 for the last run. */
static void add_log(struct fleet *fleet, const char *path, uint64_t number)
{
	g_autoptr(GError) error = NULL;
	struct log *log = log_try_read(path, &error);

	if (!log) {
		fleet_add_unread(fleet, path, error->code, error->message);
		return;
	}
	if (wants_every_run())
		add_runs(fleet, path, log->boots);
	else if (number > log->boots->len)
		fleet_add_unread(fleet, path, STATUS_USAGE,
		                 "it has fewer runs than --run asks for");
	else
		fleet_add(fleet, path, log_choose_boot(log, run_number));
	log_free(log);
}

static enum status report_many(const struct request *request, char **paths)
{
	const uint64_t number = run_number && !wants_every_run()
	                                ? choose_number("--run", run_number, 1, LOG_MAX_BOOTS)
	                                : 0;
	struct fleet *fleet = fleet_begin(request);

	for (char **path = paths; *path; path++)
		add_log(fleet, *path, number);
	return fleet_end(fleet);
}

/* A last word such as 'ibs.*' or tests=ibs.op.rip stands for --show, unless a file has that name.
 */
static void take_glob(char **words, unsigned count)
{
	char *last = words[count - 1];

	if (count == 1 || wanted.shown || g_file_test(last, G_FILE_TEST_EXISTS))
		return;
	if (g_str_has_prefix(last, "tests="))
		wanted.shown = last + strlen("tests=");
	else if (g_str_has_suffix(last, "*") && !strchr(last, '/'))
		wanted.shown = last;
	if (wanted.shown)
		words[count - 1] = NULL;
}

COMMAND(report, .usage = "LOG... [GLOB]", .least = 1, .most = ANY_NUMBER,
        .summary = "Print the results in a log, or one table of many",
        .about =
                "LOG is what came from the serial port, noise and all; - is standard input.\n"
                "Several runs give one table, which points out those that differ from their like.\n"
                "GLOB is short for --show GLOB.",
        .flags = FLAGS(REPORT_FLAGS(wanted),
                       TEXT_FLAG("run", &run_number, "N|all",
                                 "which of a log's runs, from 1 (default: the last)")))
{
	char **paths = arguments->words;

	take_glob(paths, arguments->count);

	const struct request request = request_parse(&wanted);

	if (paths[1] || wants_every_run())
		return report_many(&request, paths);

	struct log *log = log_read(paths[0]);
	const enum status status =
	        report_boot(&request, log_choose_boot(log, run_number), paths[0]);

	log_free(log);
	return status;
}
