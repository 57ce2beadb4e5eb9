/* Guesses at a record that other programs have quoted, wrapped or coloured. */
#pragma once

#include "tools/log/unfold.h"

/* `text` begins with the record. True if the taker took a guess. */
bool repair(struct span text, struct taker *taker);
