/*
 * The system's compiler and binutils. Their messages go to standard error as they are, and each
 * function dies if its tool fails. The paths that they return are in temporary_folder().
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each gives the path of an object. `what` names the text if it is refused. */
char *toolchain_compile(const char *source, char **cflags);
char *toolchain_assemble(const char *text, const char *what);

/* Links objects and archives with the C library, and keeps only what `entry` can reach. */
char *toolchain_link(char **inputs, const char *entry, bool needs_libgcc);
