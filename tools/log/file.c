#include "tools/log/file.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/record.h"
#include "tools/command.h"
#include "tools/files.h"

#define CAUSES                                                                                  \
	"was the log edited, were its lines cut short, or does it need unpacking from another " \
	"program's format?"

static void require_records(const struct log *log, const char *path)
{
	const size_t damaged = log->damaged_earlier + log->scanner.damaged;

	if (log->records && damaged > log->records)
		say("%s: %zu of %zu records are damaged; " CAUSES, path, damaged,
		    damaged + log->records);
	else if (log->records && log->scanner.damaged)
		say("%s: damaged records after the last intact one: %zu", path,
		    log->scanner.damaged);
	if (log->records)
		return;
	if (damaged) {
		say("%s: all %zu records are damaged; " CAUSES, path, damaged);
		exit(STATUS_INCOMPLETE);
	}
	if (!log->bytes)
		die("%s is empty", path);
	die("%s is not a pmuscope log: no line has a record that begins '" RECORD_MARKER "'. "
	    "If it is compressed, unpack it; if it is a report, --log is what saves the log; if it "
	    "came from a serial port, check the baud rate and console=",
	    path);
}

struct log *log_read(const char *path)
{
	static char buffer[READ_SIZE];
	struct log *log = log_new();
	size_t size;
	const int file = open_input(path, &size);
	bool accepted = log_within_limits(log, size);

	if (is_file_of(file, STDOUT_FILENO))
		die("%s is also where the output goes; send that to another file", path);
	while (accepted && (size = read_some(file, path, buffer)))
		accepted = log_feed(log, buffer, size);
	close(file);
	if (!log_finish(log))
		die("%s: %s", path, log->refusal.text);
	require_records(log, path);
	return log;
}

const struct boot_log *log_choose_boot(const struct log *log, const char *number)
{
	const unsigned count = log->boots->len;

	if (number)
		return log->boots->pdata[choose_number("--run", number, 1, count) - 1];
	if (count > 1)
		say("the log holds %u runs; this is the last, and --run N picks another", count);
	return log->boots->pdata[count - 1];
}
