#include "tools/log/saved.h"
#include "tools/command.h"
#include "tools/files.h"

#define FOLDER_IS "FOLDER is /sys/firmware/efi/efivars, or a copy of its files pmuscope*."

COMMAND(unpack, .usage = "FOLDER", .least = 1, .most = 1,
        .summary = "Print the log that save=efi left in UEFI variables", .about = FOLDER_IS)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GString) log = saved_log_read(arguments->words[0], &error);

	if (!log) {
		say("%s", error->message);
		return error->code;
	}
	write_file("-", log->str, log->len);
	return STATUS_OK;
}

COMMAND(forget, .usage = "FOLDER", .least = 1, .most = 1,
        .summary = "Remove the log that save=efi left in UEFI variables",
        .about = FOLDER_IS " No other variable is touched.")
{
	const char *folder = arguments->words[0];

	if (saved_log_remove(folder))
		say("the saved log is removed");
	else
		say("%s holds no saved log", folder);
	return STATUS_OK;
}
