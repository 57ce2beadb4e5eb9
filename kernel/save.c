#include "kernel/save.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/board/efi.h"
#include "arch/x86/console/console.h"
#include "arch/x86/memory/memory.h"
#include "kernel/display.h"
#include "kernel/fault_text.h"
#include "kernel/gzip.h"
#include "lib/record_fields.h"

#define COPY_SIZE (4 * MIB)
/* So much of one rank could never be squeezed into the store. */
#define RANK_QUOTA (400 * KIB)
#define NOTE_ROOM 256

/* Records are dropped in this order, a whole rank at a time. */
enum rank {
	RANK_PROGRESS,
	RANK_SAMPLES,
	RANK_HISTOGRAMS,
	RANK_TABLES,
	RANK_MEASUREMENTS,
	RANK_VERDICTS,
	RANKS
};

static const char *const rank_names[RANKS] = {
        [RANK_SAMPLES] = "raw samples",
        [RANK_HISTOGRAMS] = "histograms",
        [RANK_TABLES] = "tables and CPUID",
        [RANK_MEASUREMENTS] = "measurements",
};

static const struct boot_info *machine;
static char tag[sizeof("01234567")];
/* For each record: '0' plus its rank, its body unless the rank's quota is used up, and '\n'. */
static char *copy;
static size_t copy_length;
static uint64_t rank_sizes[RANKS];
static bool too_long;

const char *save_prepare(const struct boot_info *boot)
{
	if (!boot->efi_system_table)
		return "the machine did not boot through 64-bit UEFI";
	machine = boot;
	copy = memory_keep(COPY_SIZE);
	return copy ? NULL : "memory is short";
}

static enum rank rank_of(const struct record *record)
{
	if (record_is(record, "progress"))
		return RANK_PROGRESS;
	if (record_is(record, "histogram") || record_is(record, "batches"))
		return RANK_HISTOGRAMS;
	if (record_is(record, "measure"))
		return RANK_MEASUREMENTS;
	if (!record_is(record, "row"))
		return record_is(record, "cpuid") ? RANK_TABLES : RANK_VERDICTS;
	const struct field_text table = record_field(record, "table");
	const bool raw = strcmp(table.text, "samples") == 0 || strcmp(table.text, "symbols") == 0;

	return raw ? RANK_SAMPLES : RANK_TABLES;
}

void save_record(const struct record *record)
{
	if (!copy)
		return;
	size_t length;
	const char *body = record_body(record, &length);
	const enum rank rank = rank_of(record);

	strlcpy(tag, record->line + strlen(RECORD_MARKER), sizeof(tag));
	rank_sizes[rank] += length;
	if (rank_sizes[rank] > RANK_QUOTA)
		length = 0;
	too_long |= copy_length + length + sizeof("0\n") > COPY_SIZE;
	if (!too_long)
		copy_length += snprintf(copy + copy_length, COPY_SIZE - copy_length, "%u%.*s\n",
		                        rank, (int)length, body);
}

/* What is lost if the ranks from this one up are kept; empty if nothing that a report shows. */
static struct error losses(enum rank least)
{
	struct error list = {0};

	for (enum rank rank = RANK_SAMPLES; rank < least; rank++) {
		if (!rank_sizes[rank])
			continue;
		strlcat(list.text, *list.text ? ", " : "", sizeof(list.text));
		strlcat(list.text, rank_names[rank], sizeof(list.text));
	}
	return list;
}

/* A warning of what was dropped goes before the last record, so that no other is renumbered. */
static size_t write_text(char *text, enum rank least)
{
	const struct error lost = losses(least);
	char *end = text + snprintf(text, NOTE_ROOM, SAVED_LOG_HEADING "%s\n", tag);

	for (const char *line = copy; *line;) {
		const char *next = strchr(line, '\n') + 1;
		const char *kept = *line >= '0' + (char)least ? line + 1 : next - 1;

		if (!*next && *lost.text)
			end += snprintf(
			        end, NOTE_ROOM,
			        "note kind=\"warning\" text=\"to fit into UEFI variables, the "
			        "saved log dropped: %.80s\"\n",
			        lost.text);
		memcpy(end, kept, next - kept);
		end += next - kept;
		line = next;
	}
	return end - text;
}

/* Gives the size of the fullest form that fits, or 0, and the least rank that it keeps. */
static size_t squeeze(uint8_t *stream, size_t room, enum rank *least)
{
	enum rank first = RANK_SAMPLES;

	for (enum rank rank = RANK_SAMPLES; rank < RANKS; rank++)
		if (rank_sizes[rank] > RANK_QUOTA)
			first = rank + 1;
	for (*least = first; *least < RANKS && !too_long; *least += 1) {
		memory_return_all();
		char *text = memory_borrow(copy_length + (size_t)2 * NOTE_ROOM);
		const size_t size = text ? gzip(text, write_text(text, *least), stream, room) : 0;

		if (size)
			return size;
	}
	return 0;
}

/* Every old piece goes first, so that no mix of two logs is ever left. */
static bool replace_pieces(const uint8_t *stream, size_t size, size_t piece_size,
                           struct error *error)
{
	for (unsigned number = 0; number < SAVED_LOG_MAX_PIECES; number++)
		if (!efi_write_piece(number, stream, 0, error))
			return false;
	for (size_t at = 0; at < size; at += piece_size)
		if (!efi_write_piece(at / piece_size, stream + at, min_u64(piece_size, size - at),
		                     error))
			return false;
	return true;
}

struct attempt {
	bool saved;
	enum rank least;
	struct error error;
};

static void try_saving(void *argument)
{
	static uint8_t stream[SAVED_LOG_MAX_SIZE];
	struct attempt *attempt = argument;
	struct variable_store store;

	if (!efi_open(machine, &attempt->error) || !efi_query_store(&store, &attempt->error))
		return;
	const struct saved_log_room room = saved_log_room(store);
	const size_t size = room.size ? squeeze(stream, room.size, &attempt->least) : 0;

	if (size)
		attempt->saved = replace_pieces(stream, size, room.piece_size, &attempt->error);
	else
		refuse(&attempt->error,
		       "it does not fit the variable store, which has %" PRIu64
		       " bytes free and is left as it was",
		       store.remaining);
}

void save_finish(void)
{
	struct attempt attempt = {0};
	struct fault fault;
	struct error message;

	if (!copy)
		return;
	display_footnote(true, "Saving the log. Do not switch the machine off.");
	if (!fault_protect(try_saving, &attempt, &fault))
		attempt.error = fault_describe(&fault);
	const struct error lost = losses(attempt.least);

	if (attempt.saved)
		refuse(&message,
		       "The log is saved%s%s. In Linux: pmuscope report /sys/firmware/efi/efivars",
		       *lost.text ? ", without " : "", lost.text);
	else
		refuse(&message, "The log is not saved: %s", attempt.error.text);
	display_footnote(attempt.saved, message.text);
	console_write_line(message.text);
}
