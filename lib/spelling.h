/* How far what was typed lies from a name. */
#pragma once

#include <stddef.h>

/* Insertions, deletions, changes, and swaps of neighbours, in any letter case. */
size_t edit_distance(const char *typed, const char *name);
