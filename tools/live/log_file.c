#include "tools/live/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/files.h"

#define OPEN_FLAGS (O_WRONLY | O_CLOEXEC | O_APPEND)

struct log_file *log_file_open(const char *path, bool append)
{
	struct log_file *log = g_new(struct log_file, 1);
	const int file = open(path, OPEN_FLAGS | O_CREAT, 0666);
	struct stat status;

	if (file < 0 || fstat(file, &status) != 0)
		die("cannot write %s: %s", path, g_strerror(errno));
	if (S_ISBLK(status.st_mode))
		die("--log %s is a disk", path);
	if (is_file_of(file, STDOUT_FILENO) || is_file_of(file, STDERR_FILENO))
		die("--log %s is also where the output goes; send that to another file", path);
	if (S_ISREG(status.st_mode) && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		die("another pmuscope is writing %s; give this one a --log of its own", path);
	*log = (struct log_file){
	        .path = path,
	        .file = file,
	        .holds_old_log = !append && S_ISREG(status.st_mode) && status.st_size,
	        .unwritten = g_string_new(NULL),
	};
	return log;
}

static void write_unwritten(struct log_file *log)
{
	while (log->unwritten->len) {
		const ssize_t written = write(log->file, log->unwritten->str, log->unwritten->len);

		if (written < 0) {
			if (!log->error)
				say("cannot write %s: %s; the run goes on, and is kept in memory",
				    log->path, g_strerror(errno));
			log->error = errno;
			return;
		}
		g_string_erase(log->unwritten, 0, written);
	}
	log->error = 0;
}

void log_file_add(struct log_file *log, const char *bytes, size_t size)
{
	g_string_append_len(log->unwritten, bytes, (gssize)size);
	if (!log->holds_old_log)
		write_unwritten(log);
}

/* Named as by `cp --backup=numbered`. The caller frees it. */
static char *unused_backup_name(const char *path)
{
	for (unsigned number = 1;; number++) {
		g_autofree char *name = g_strdup_printf("%s.~%u~", path, number);

		if (access(name, F_OK) != 0)
			return g_steal_pointer(&name);
	}
}

/* The new file is made and locked first, so that a failure changes nothing. */
static bool set_old_log_aside(struct log_file *log, const char *path)
{
	g_autofree char *backup = unused_backup_name(path);
	g_autofree char *fresh = g_strconcat(path, ".XXXXXX", NULL);
	const int file = g_mkstemp_full(fresh, OPEN_FLAGS, 0666);
	struct stat old;

	if (file < 0)
		return false;
	flock(file, LOCK_EX);
	if (fstat(log->file, &old) == 0)
		fchmod(file, old.st_mode & ACCESSPERMS);
	if (rename(path, backup) != 0) {
		unlink(fresh);
		close(file);
		return false;
	}
	if (rename(fresh, path) != 0)
		say("the new log is %s", fresh);
	say("the old %s is now %s", log->path, backup);
	close(log->file);
	log->file = file;
	return true;
}

void log_file_begin(struct log_file *log)
{
	if (!log->holds_old_log)
		return;

	g_autofree char *path = realpath(log->path, NULL); /* a link stays a link */

	if (!path || !set_old_log_aside(log, path))
		say("the old %s cannot be set aside, so this run is added to it", log->path);
	log->holds_old_log = false;
	write_unwritten(log);
}

static void rescue(const struct log_file *log)
{
	g_autofree char *path = NULL;
	const int file = g_file_open_tmp("pmuscope-XXXXXX.log", &path, NULL);
	const GString *rest = log->unwritten;

	if (file >= 0 && write(file, rest->str, rest->len) == (ssize_t)rest->len) {
		say("%s lacks its last %zu bytes; they are in %s, to be added with cat", log->path,
		    rest->len, path);
	} else {
		say("%s lacks its last %zu bytes, so keep the report", log->path, rest->len);
		if (path)
			unlink(path);
	}
	if (file >= 0)
		close(file);
}

bool log_file_close(struct log_file *log)
{
	if (log->holds_old_log)
		say("no new run came, so %s is as it was", log->path);
	else
		write_unwritten(log);

	const bool whole = !log->error;

	if (!whole)
		rescue(log);
	close(log->file);
	g_string_free(log->unwritten, true);
	g_free(log);
	return whole;
}
