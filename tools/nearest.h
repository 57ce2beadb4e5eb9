/* What a mistyped name may have meant. */
#pragma once

#include <glib.h>

/*
 * Such as "; did you mean a, b or c?", to end a message with; "" if no name is close. `names` is
 * NULL-terminated. The caller frees the text.
 */
char *nearest_names(const char *typed, const char *const *names);
