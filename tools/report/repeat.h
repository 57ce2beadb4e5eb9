/* The command that runs one test again by itself, as nearly as the log can tell. */
#pragma once

#include "tools/log/run.h"

/* Each word is quoted for a shell, if it needs to be. The caller frees the array. */
GPtrArray *repeat_words(const struct run *run, const char *test);

/* The same on one line, which the caller frees. */
char *repeat_command(const struct run *run, const char *test);
