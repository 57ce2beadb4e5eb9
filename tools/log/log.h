/* A serial log: its intact records, sorted into the boots that sent them. */
#pragma once

#include "lib/error.h"
#include "tools/log/scanner.h"

#define LOG_MAX_GIB 1
/* Firmware paints whole screens with no line end, so this is far longer than a record. */
#define LOG_MAX_LINE (16 * MIB)
#define LOG_MAX_RECORDS 10000000
#define LOG_MAX_BOOTS 500000

struct boot_log {
	GArray *entries;       /* struct entry, in sequence once the log is finished */
	GPtrArray *violations; /* the simulator's, each as "RULE: text" */
	GHashTable *places;    /* sequence number to index; NULL while all came in order */
};

struct log {
	/* struct boot_log, oldest first; one with no entries if there is no other. */
	GPtrArray *boots;
	/* Optional: told of each new record as it arrives. */
	void (*on_entry)(void *listener, const struct entry *entry);
	void *listener;

	struct scanner scanner;
	GStringChunk *text;
	GHashTable *latest_by_tag;
	struct boot_log *current;
	size_t bytes, records;
	size_t damaged_earlier; /* than the last intact record; the scanner counts the rest */
	size_t line_length;     /* of the unfinished line */
	struct error refusal;
};

bool entry_ends_run(const struct entry *entry);

struct log *log_new(void);
void log_free(struct log *log);

/* Both are false, with log->refusal filled, past a limit or for a format that is too new. */
bool log_feed(struct log *log, const char *bytes, size_t size);
bool log_finish(struct log *log);

/* The same, for a log that will have this many bytes. */
bool log_within_limits(struct log *log, size_t bytes);
