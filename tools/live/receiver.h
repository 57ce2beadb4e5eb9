/* Takes a log as it arrives: saves it, reads it, shows progress, and knows when to stop. */
#pragma once

#include "tools/live/log_file.h"
#include "tools/live/progress.h"
#include "tools/log/log.h"

#define LOG_FLAG(target, about) TEXT_FLAG("log", target, "FILE", about)
#define APPEND_FLAG(target) \
	SWITCH_FLAG("append", target, "add to the log; else an old one becomes FILE.~1~")
#define TIMEOUT_FLAG(target) \
	TEXT_FLAG("timeout", target, "SECONDS", "give up after this long in all (default: never)")

enum stop {
	STOP_NONE,
	STOP_LAST_RECORD, /* `end` or `panic` came */
	STOP_CLOSED,
	STOP_TIMEOUT,
	STOP_SILENCE,
	STOP_SIGNAL,
	STOP_REFUSED,   /* see log->refusal */
	STOP_REBOOTING, /* the machine keeps starting again */
	STOP_SIDE,      /* the side channel asked for it */
};

struct receiver {
	int input;
	uint64_t timeout, silence; /* seconds in all, and with no record; 0 is no limit */
	bool quiet;
	bool joins_late;        /* the input is a console that may first replay an earlier run */
	struct log_file *saved; /* optional: everything that comes goes there */

	/* Optional lines of text, such as QEMU's complaints. True from the hook stops the wait. */
	int side;
	bool (*on_side_line)(struct receiver *receiver, const char *line);

	struct log *log;
	struct progress progress;
	enum stop stop; /* the first reason that arose */
	GString *side_text;
	int64_t start_time, first_byte_time, last_record_time;
	size_t garbled_bytes; /* that are no text */
	unsigned starts;      /* of runs, since the last replay */
	bool warned_of_garble, warned_of_waiting;
};

/* Leaves the inputs closed, and the limits for the caller to set. */
void receiver_init(struct receiver *receiver);

/* From here to receiver_finish(), Ctrl-C, SIGTERM and SIGHUP only stop the wait. */
enum stop receiver_wait(struct receiver *receiver);

/* Goes on reading for at most so long. True once the inputs have closed. */
bool receiver_drain(struct receiver *receiver, double seconds);

/* Adds to the log, as if it had come from the input. */
void receiver_add(struct receiver *receiver, const char *bytes, size_t size);

/* Says why the wait stopped, if the reason was the receiver's own. Returns the last boot. */
const struct boot_log *receiver_finish(struct receiver *receiver);
