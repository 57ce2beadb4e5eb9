#include "tools/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/log/log.h"

char *find_own_file(const char *name)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(program ? program : "");
	g_autofree char *installed = g_canonicalize_filename("../lib/pmuscope", folder);
	const char *const places[] = {folder, installed};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		g_autofree char *path = g_build_filename(places[i], name, NULL);

		if (g_file_test(path, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&path);
	}
	return NULL;
}

char *own_file(const char *name)
{
	char *path = find_own_file(name);

	if (!path)
		die("%s is neither beside the program nor in ../lib/pmuscope; build it with 'make'",
		    name);
	return path;
}

int open_input(const char *path, size_t *size)
{
	const int file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
	struct stat status;

	if (file < 0 || fstat(file, &status) != 0)
		die("cannot read %s: %s", path, g_strerror(errno));
	*size = (size_t)status.st_size;
	return file;
}

size_t read_some(int file, const char *path, char buffer[READ_SIZE])
{
	const ssize_t size = read(file, buffer, READ_SIZE);

	if (size < 0)
		die("cannot read %s: %s", path, g_strerror(errno));
	return (size_t)size;
}

GString *read_file(const char *path, size_t limit)
{
	char buffer[READ_SIZE];
	size_t expected, size;
	const int file = open_input(path, &expected);
	GString *bytes = g_string_sized_new(MIN(expected, limit));

	while (MAX(expected, bytes->len) <= limit && (size = read_some(file, path, buffer)))
		g_string_append_len(bytes, buffer, (gssize)size);
	close(file);
	if (MAX(expected, bytes->len) > limit)
		die("%s is larger than the limit of %s", path,
		    g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS));
	return bytes;
}

bool same_file(const char *input, const char *output)
{
	struct stat from, to;

	return (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &from) : stat(input, &from)) == 0 &&
	       stat(output, &to) == 0 && S_ISREG(to.st_mode) && from.st_dev == to.st_dev &&
	       from.st_ino == to.st_ino;
}

bool is_file_of(int file, int other)
{
	struct stat one, two;

	return fstat(file, &one) == 0 && fstat(other, &two) == 0 && S_ISREG(one.st_mode) &&
	       one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

static bool holds_a_record(int file)
{
	char buffer[READ_SIZE];
	struct log *log = log_new();

	for (ssize_t size; !log->records && (size = read(file, buffer, sizeof(buffer))) > 0;)
		if (!log_feed(log, buffer, (size_t)size))
			break;
	log_finish(log);

	const bool found = log->records;

	log_free(log);
	return found;
}

void refuse_to_overwrite_log(const char *path)
{
	const int file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY) : -1;

	if (file < 0)
		return;
	if ((flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) || holds_a_record(file))
		die("%s is a log, which is never overwritten; name another file", path);
	close(file);
}

/* A pipe or a link, such as /dev/stdout, must not be replaced. */
static void write_through(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "w");

	if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
		die("cannot write %s: %s", path, g_strerror(errno));
}

void write_file(const char *path, const void *bytes, size_t size)
{
	g_autoptr(GError) error = NULL;
	struct stat status;

	if (strcmp(path, "-") == 0) {
		fwrite(bytes, 1, size, stdout); /* main() reports a failure */
		return;
	}
	if (stat(path, &status) == 0 && S_ISBLK(status.st_mode))
		die("%s is a disk; write a file, then copy it there with dd", path);
	refuse_to_overwrite_log(path);
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		write_through(path, bytes, size);
	else if (!g_file_set_contents_full(path, bytes, (gssize)size,
	                                   G_FILE_SET_CONTENTS_CONSISTENT |
	                                           G_FILE_SET_CONTENTS_ONLY_EXISTING,
	                                   0666, &error))
		die("cannot write %s: %s", path, error->message);
}

char *memory_file(const GString *bytes)
{
	const int file = memfd_create("pmuscope", 0);

	if (file < 0 || write(file, bytes->str, bytes->len) != (ssize_t)bytes->len)
		die("cannot hold a file in memory: %s", g_strerror(errno));
	return g_strdup_printf("/proc/self/fd/%d", file);
}

char *output_of(const char *const *command)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *complaints = NULL;
	char *output;
	int status;

	if (!g_spawn_sync(NULL, (char **)command, NULL,
	                  G_SPAWN_SEARCH_PATH | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, &output,
	                  &complaints, &status, &error))
		die("cannot run %s: %s", command[0], error->message);
	if (!g_spawn_check_wait_status(status, &error))
		die("%s", *g_strchomp(complaints) ? complaints : error->message);
	return output;
}
