/* Finds the intact records in whatever came down the wire, piece by piece. */
#pragma once

#include "tools/log/entry.h"

/* How the simulator begins a line about undefined programming of its PMU. */
#define VIOLATION_PREFIX "pmuscope-sim: violation: "

struct scanner {
	/* Each gets text that lasts only for the call. A record comes without its CRC. */
	void (*on_record)(struct scanner *scanner, struct span text);
	void (*on_violation)(struct scanner *scanner, struct span text);
	size_t damaged; /* markers that began no intact record; the owner may reset it */

	GString *held;    /* an unfinished line, as it came */
	GString *pending; /* text, out of its envelopes, that may yet become a record */
	char prefix[256]; /* what stands before the pending text on its line */
	size_t prefix_length;
};

void scanner_feed(struct scanner *scanner, const char *bytes, size_t size);

/* Takes the end of the input, and frees what the scanner holds. */
void scanner_finish(struct scanner *scanner);
