#include "tools/log/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/record.h"
#include "tools/command.h"
#include "tools/files.h"
#include "tools/log/saved.h"

#define CAUSES                                                                                  \
	"was the log edited, were its lines cut short, or does it need unpacking from another " \
	"program's format?"

/* Returns false, for the caller to return. */
PRINTF_LIKE(3) static bool give_up(GError **error, enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*error = g_error_new_valist(g_quark_from_static_string("log"), (int)status, format,
	                            arguments);
	va_end(arguments);
	return false;
}

static bool check_records(const struct log *log, const char *path, GError **error)
{
	const size_t damaged = log->damaged_earlier + log->scanner.damaged;

	if (log->records && damaged > log->records)
		say("%s: %zu of %zu records are damaged; " CAUSES, path, damaged,
		    damaged + log->records);
	else if (log->records && log->scanner.damaged)
		say("%s: damaged records after the last intact one: %zu", path,
		    log->scanner.damaged);
	if (log->records)
		return true;
	if (damaged)
		return give_up(error, STATUS_INCOMPLETE, "%s: all %zu records are damaged; " CAUSES,
		               path, damaged);
	if (!log->bytes)
		return give_up(error, STATUS_USAGE, "%s is empty", path);
	return give_up(error, STATUS_USAGE,
	               "%s is not a pmuscope log: no line has a record that begins '" RECORD_MARKER
	               "'. "
	               "If it is compressed, unpack it; if it is a report, --log is what saves the "
	               "log; if it "
	               "came from a serial port, check the baud rate and console=",
	               path);
}

/* False, with errno set, if reading fails. It stops early past a limit. */
static bool feed_file(struct log *log, int file)
{
	static char buffer[READ_SIZE];
	struct stat status;
	bool accepted = fstat(file, &status) == 0 && log_within_limits(log, (size_t)status.st_size);

	while (accepted) {
		const ssize_t size = read(file, buffer, sizeof(buffer));

		if (size <= 0)
			return size == 0;
		accepted = log_feed(log, buffer, (size_t)size);
	}
	return true;
}

static bool feed_folder(struct log *log, const char *path, GError **error)
{
	g_autoptr(GString) text = saved_log_read(path, error);

	if (text)
		log_feed(log, text->str, text->len);
	return text;
}

static bool feed_path(struct log *log, const char *path, GError **error)
{
	const int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);

	if (file >= 0 && is_file_of(file, STDOUT_FILENO))
		die("%s is also where the output goes; send that to another file", path);
	if (file < 0 || !feed_file(log, file))
		give_up(error, STATUS_USAGE, "cannot read %s: %s", path, g_strerror(errno));
	if (file >= 0)
		close(file);
	return !*error;
}

struct log *log_try_read(const char *path, GError **error)
{
	struct log *log = log_new();
	const bool is_read = g_file_test(path, G_FILE_TEST_IS_DIR) ? feed_folder(log, path, error)
	                                                           : feed_path(log, path, error);

	if (!log_finish(log) && is_read)
		give_up(error, STATUS_USAGE, "%s: %s", path, log->refusal.text);
	if (*error || !check_records(log, path, error))
		g_clear_pointer(&log, log_free);
	return log;
}

struct log *log_read(const char *path)
{
	GError *error = NULL;
	struct log *log = log_try_read(path, &error);

	if (!log) {
		say("%s", error->message);
		exit(error->code);
	}
	return log;
}

const struct boot_log *log_choose_boot(const struct log *log, const char *number)
{
	const unsigned count = log->boots->len;

	if (number)
		return log->boots->pdata[choose_number("--run", number, 1, count) - 1];
	if (count > 1)
		say("the log holds %u runs; this is the last. --run N picks another, and --run all "
		    "gives all",
		    count);
	return log->boots->pdata[count - 1];
}
