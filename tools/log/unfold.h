/* Joins the lines of a record that a terminal, an editor or a log collector has wrapped. */
#pragma once

#include "tools/log/entry.h"

/* Is offered guesses at a record, each of which may have text after it, until it takes one. */
struct taker {
	bool (*take)(struct taker *taker, struct span guess);
	struct span prefix; /* what stood before the record on its first line */
};

/* `text` begins with the record. True if a guess was taken. */
bool unfold(const char *text, struct taker *taker);
