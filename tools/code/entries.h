/*
 * The assembly that joins the user's code to the kernel's harness: the entry points of each
 * benchmark, and a table of them. The kernel jumps to an entry point, and it jumps back.
 */
#pragma once

#include "tools/code/request.h"

#define ENTRIES_START "pmuscope_enter" /* sets up the C library */

/* The addresses of the struct code_link and of ENTRIES_START, then each struct code_benchmark. */
#define ENTRIES_SECTION ".pmuscope_benchmarks"

/* `functions` holds a struct function for each in the user's files. Dies if none is a benchmark. */
GString *entries_write(const struct code_request *request, const GArray *functions);
