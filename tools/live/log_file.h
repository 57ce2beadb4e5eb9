/* The file that --log names. It may be the only copy of a run, so nothing in it is ever lost. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct log_file {
	const char *path;
	int file;
	bool holds_old_log; /* which stays where it is until a new run has begun */
	GString *unwritten;
	int error; /* why the last write failed; 0 if it did not */
};

/* Dies if the file cannot be written, or if something else is writing it. */
struct log_file *log_file_open(const char *path, bool append);

/* Writes at once. What cannot be written yet is kept in memory. */
void log_file_add(struct log_file *log, const char *bytes, size_t size);

/* Records have come: an old log moves to a numbered backup, and the new one takes its name. */
void log_file_begin(struct log_file *log);

/* False, having said why, if the file lacks some of the run. */
bool log_file_close(struct log_file *log);
