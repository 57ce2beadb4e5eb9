/* The log that a user names. */
#pragma once

#include "tools/log/log.h"
#include "tools/status.h"

#define RUN_FLAG(target) \
	TEXT_FLAG("run", target, "N", "which of the log's runs, from 1 (default: the last)")

/* Reads a file, a folder of UEFI variables, or standard input for "-". Dies unless it holds a
 * record. */
struct log *log_read(const char *path);

/* The same, but NULL, with an error whose code is the exit status. */
struct log *log_try_read(const char *path, GError **error);

/* The boot that --run names. If that is NULL, the last, and it says so when there are several. */
const struct boot_log *log_choose_boot(const struct log *log, const char *number);
