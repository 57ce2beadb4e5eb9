#include "tools/log/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/record.h"
#include "lib/saved_log.h"
#include "tools/files.h"

#define ATTRIBUTES_SIZE 4 /* efivarfs puts them before a variable's data */
#define MAX_TEXT                                                                        \
	(32 * MIB) /* more than deflate can pack into the pieces that the kernel writes \
	            */
#define GZIP_WINDOW (16 + MAX_WBITS)

/* The paths of the pieces, in order. A copy on a FAT stick may have changed their letter case. */
static GPtrArray *find_pieces(const char *folder)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) files = g_dir_open(folder, 0, &error);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	if (!files)
		die("%s", error->message);
	for (unsigned number = 0; number < SAVED_LOG_MAX_PIECES; number++) {
		g_autofree char *wanted =
		        g_strdup_printf(SAVED_LOG_NAME "-" SAVED_LOG_GUID, number);

		g_dir_rewind(files);
		for (const char *name = g_dir_read_name(files); name; name = g_dir_read_name(files))
			if (g_ascii_strcasecmp(name, wanted) == 0)
				g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	}
	return paths;
}

static GString *join_pieces(const GPtrArray *paths)
{
	GString *stream = g_string_new(NULL);

	for (unsigned i = 0; i < paths->len; i++) {
		g_autoptr(GString) piece = read_file(paths->pdata[i], MIB);

		if (piece->len > ATTRIBUTES_SIZE)
			g_string_append_len(stream, piece->str + ATTRIBUTES_SIZE,
			                    (gssize)piece->len - ATTRIBUTES_SIZE);
	}
	return stream;
}

/* NULL unless the stream is whole and its CRC is right. */
static char *gunzip(const GString *bytes)
{
	g_autofree char *text = g_malloc0(MAX_TEXT + 1);
	z_stream stream = {.next_in = (Bytef *)bytes->str,
	                   .avail_in = bytes->len,
	                   .next_out = (Bytef *)text,
	                   .avail_out = MAX_TEXT};
	const bool whole = inflateInit2(&stream, GZIP_WINDOW) == Z_OK &&
	                   inflate(&stream, Z_FINISH) == Z_STREAM_END;

	inflateEnd(&stream);
	return whole ? g_steal_pointer(&text) : NULL;
}

/* A record of a type that readers pass over keeps the number of each that was dropped. */
static GString *records_of(char *text)
{
	const uint32_t tag = strtoul(strsep(&text, "\n") + strlen(SAVED_LOG_HEADING), NULL, 16);
	GString *log = g_string_new(NULL);
	struct record record;

	for (uint32_t sequence = 0; text && *text; sequence++) {
		const char *body = strsep(&text, "\n");

		record_begin(&record, tag, sequence, *body ? body : "dropped");
		g_string_append_printf(log, "%.*s\r\n", RECORD_MAX_LENGTH, record_finish(&record));
	}
	return log;
}

GString *saved_log_read(const char *folder, GError **error)
{
	const GQuark domain = g_quark_from_static_string("saved-log");
	g_autoptr(GPtrArray) paths = find_pieces(folder);
	g_autoptr(GString) stream = join_pieces(paths);
	g_autofree char *text = gunzip(stream);

	if (text && g_str_has_prefix(text, SAVED_LOG_HEADING))
		return records_of(text);
	if (!paths->len)
		g_set_error(
		        error, domain, STATUS_USAGE,
		        "%s: Is a directory, and holds no saved log; a boot with save=efi leaves "
		        "one in /sys/firmware/efi/efivars",
		        folder);
	else if (!text)
		g_set_error(error, domain, STATUS_INCOMPLETE,
		            "%s: the saved log is cut short or damaged, so none of it can be "
		            "trusted; boot with save=efi again",
		            folder);
	else
		g_set_error(error, domain, STATUS_USAGE,
		            "%s: the log was saved in a newer form; use the pmuscope that came "
		            "with the kernel",
		            folder);
	return NULL;
}

/* efivarfs makes every variable that it does not know immutable. Elsewhere this does nothing. */
static void make_mutable(const char *path)
{
	const int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	int flags;

	if (file < 0)
		return;
	if (ioctl(file, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_IMMUTABLE_FL)) {
		flags &= ~FS_IMMUTABLE_FL;
		ioctl(file, FS_IOC_SETFLAGS, &flags);
	}
	close(file);
}

unsigned saved_log_remove(const char *folder)
{
	g_autoptr(GPtrArray) paths = find_pieces(folder);

	for (unsigned i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];

		make_mutable(path);
		if (unlink(path) != 0)
			die("cannot remove %s: %s; it takes root, and efivarfs mounted read-write",
			    path, g_strerror(errno));
	}
	return paths->len;
}
