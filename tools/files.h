/* The program's own files, and whole files of the user's. Each function dies if it cannot. */
#pragma once

#include <glib.h>

#include "tools/status.h"

#define READ_SIZE (64 * KIB)

/*
 * The path of a file that comes with the program, such as "pmuscope.elf": beside the binary in
 * the build folder, or in PREFIX/lib/pmuscope once installed. The caller frees it.
 */
char *own_file(const char *name);
char *find_own_file(const char *name); /* the same, but NULL if it is absent */

/* Opens a file, or standard input for "-". Its size is 0 if unknown. */
int open_input(const char *path, size_t *size);

/* Returns how many bytes it read: 0 at the end. */
size_t read_some(int file, const char *path, char buffer[READ_SIZE]);

/* A file, or standard input for "-". Refuses one of more than `limit` bytes. */
GString *read_file(const char *path, size_t limit);

/* Whether writing `output` would destroy `input`, which may be "-". */
bool same_file(const char *input, const char *output);

/* Whether both descriptors lead to one regular file. */
bool is_file_of(int file, int other);

/* Dies if the file is a log, or is being written as one. */
void refuse_to_overwrite_log(const char *path);

/* Replaces any file but a log, in one step: a failure leaves the old one whole. "-" is stdout. */
void write_file(const char *path, const void *bytes, size_t size);

/* A path to these bytes, for a program that this one starts. It leaves nothing behind. */
char *memory_file(const GString *bytes);

/* Runs a program to its end, and returns its standard output, which the caller frees. */
char *output_of(const char *const *command);
