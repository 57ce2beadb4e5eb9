#include "tools/log/log.h"

#include <inttypes.h>

#include "lib/record.h"

#define TEXT_BLOCK_SIZE (256 * KIB)

static struct entry *entry_at(const struct boot_log *boot, size_t index)
{
	return &g_array_index(boot->entries, struct entry, index);
}

static void boot_free(void *data)
{
	struct boot_log *boot = data;

	g_array_unref(boot->entries);
	g_ptr_array_unref(boot->violations);
	g_clear_pointer(&boot->places, g_hash_table_unref);
	g_free(boot);
}

static struct boot_log *add_boot(struct log *log)
{
	struct boot_log *boot = g_new0(struct boot_log, 1);

	boot->entries = g_array_new(false, false, sizeof(struct entry));
	boot->violations = g_ptr_array_new();
	g_ptr_array_add(log->boots, boot);
	return boot;
}

static void note_place(struct boot_log *boot, size_t index)
{
	g_hash_table_insert(boot->places, GUINT_TO_POINTER(entry_at(boot, index)->sequence),
	                    GSIZE_TO_POINTER(index));
}

/* The boot's record with that sequence number, or NULL. */
static const struct entry *find_entry(struct boot_log *boot, uint32_t sequence)
{
	void *index;

	if (!boot->places) {
		if (sequence > entry_at(boot, boot->entries->len - 1)->sequence)
			return NULL;
		boot->places = g_hash_table_new(NULL, NULL);
		for (size_t i = 0; i < boot->entries->len; i++)
			note_place(boot, i);
	}
	return g_hash_table_lookup_extended(boot->places, GUINT_TO_POINTER(sequence), NULL, &index)
	               ? entry_at(boot, GPOINTER_TO_SIZE(index))
	               : NULL;
}

bool entry_ends_run(const struct entry *entry)
{
	return span_is(entry->type, "end") || span_is(entry->type, "panic");
}

/* A `begin` can belong to a boot only if it repeats the one record so far, or has come late. */
static bool can_take_begin(const struct boot_log *boot)
{
	if (entry_at(boot, 0)->sequence == 0)
		return boot->entries->len == 1;
	return boot->places || !entry_ends_run(entry_at(boot, boot->entries->len - 1));
}

/*
 * The boot that a record joins; NULL if it only repeats one. A deterministic emulator draws the
 * same tag each time, so a second `begin`, or a number used for other text, starts a new boot.
 */
static struct boot_log *boot_for(struct log *log, const struct entry *entry)
{
	void *tag = GUINT_TO_POINTER(entry->tag);
	struct boot_log *boot = g_hash_table_lookup(log->latest_by_tag, tag);

	if (boot && (entry->sequence || can_take_begin(boot))) {
		const struct entry *twin = find_entry(boot, entry->sequence);

		if (!twin)
			return boot;
		if (strcmp(twin->type.start, entry->type.start) == 0)
			return NULL;
	}
	boot = log->current->entries->len ? add_boot(log) : log->current;
	g_hash_table_insert(log->latest_by_tag, tag, boot);
	return boot;
}

static void check_format(struct log *log, const struct entry *begin)
{
	const uint64_t format = entry_number(begin, "format", RECORD_FORMAT);

	if (format > RECORD_FORMAT)
		refuse(&log->refusal,
		       "its records are in format %" PRIu64 ", and this pmuscope reads format %d; "
		       "use the pmuscope that came with the kernel",
		       format, RECORD_FORMAT);
}

static void on_record(struct scanner *scanner, struct span text)
{
	struct log *log = CONTAINER_OF(scanner, struct log, scanner);
	const char *copy = g_string_chunk_insert_len(log->text, text.start, (gssize)text.length);
	struct entry entry = {0};
	const bool well_formed = entry_parse(&entry, copy);

	if (span_is(entry.type, "begin"))
		check_format(log, &entry);
	if (well_formed) {
		log->damaged_earlier += scanner->damaged;
		scanner->damaged = 0;
	} else {
		scanner->damaged++;
	}

	struct boot_log *boot = well_formed ? boot_for(log, &entry) : NULL;

	if (!boot)
		return;
	log->current = boot;
	log->records++;
	g_array_append_val(boot->entries, entry);
	if (boot->places)
		note_place(boot, boot->entries->len - 1);
	if (log->on_entry)
		log->on_entry(log->listener, &entry);
}

static void on_violation(struct scanner *scanner, struct span text)
{
	struct log *log = CONTAINER_OF(scanner, struct log, scanner);

	g_ptr_array_add(log->current->violations,
	                g_string_chunk_insert_len(log->text, text.start, (gssize)text.length));
}

struct log *log_new(void)
{
	struct log *log = g_new0(struct log, 1);

	log->boots = g_ptr_array_new_with_free_func(boot_free);
	log->scanner = (struct scanner){.on_record = on_record, .on_violation = on_violation};
	log->text = g_string_chunk_new(TEXT_BLOCK_SIZE);
	log->latest_by_tag = g_hash_table_new(NULL, NULL);
	log->current = add_boot(log);
	return log;
}

void log_free(struct log *log)
{
	g_ptr_array_unref(log->boots);
	g_string_chunk_free(log->text);
	g_hash_table_unref(log->latest_by_tag);
	g_free(log);
}

bool log_within_limits(struct log *log, size_t bytes)
{
	if (bytes > LOG_MAX_GIB * GIB)
		return refuse(&log->refusal, "it is larger than the limit of %d GiB", LOG_MAX_GIB);
	if (log->records > LOG_MAX_RECORDS)
		return refuse(&log->refusal, "it has more than the limit of %d records",
		              LOG_MAX_RECORDS);
	if (log->boots->len > LOG_MAX_BOOTS)
		return refuse(&log->refusal, "it has more than the limit of %d runs",
		              LOG_MAX_BOOTS);
	return !*log->refusal.text;
}

/* A piece is far shorter than the limit, so only the line that it continues can pass it. */
static void measure_line(struct log *log, const char *bytes, size_t size)
{
	const char *first = memchr(bytes, '\n', size), *last = memrchr(bytes, '\n', size);

	if (!first) {
		first = memchr(bytes, '\r', size);
		last = memrchr(bytes, '\r', size);
	}
	log->line_length += first ? (size_t)(first - bytes) : size;
	if (log->line_length > LOG_MAX_LINE)
		refuse(&log->refusal, "it has a line longer than the limit of %" PRIu64 " MiB",
		       LOG_MAX_LINE / MIB);
	if (last)
		log->line_length = (size_t)(bytes + size - last - 1);
}

bool log_feed(struct log *log, const char *bytes, size_t size)
{
	log->bytes += size;
	measure_line(log, bytes, size);
	scanner_feed(&log->scanner, bytes, size);
	return log_within_limits(log, log->bytes);
}

static int compare_sequence(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

bool log_finish(struct log *log)
{
	scanner_finish(&log->scanner);
	for (size_t i = 0; i < log->boots->len; i++) {
		struct boot_log *boot = log->boots->pdata[i];

		if (boot->places)
			g_array_sort(boot->entries, compare_sequence);
	}
	return log_within_limits(log, log->bytes);
}
