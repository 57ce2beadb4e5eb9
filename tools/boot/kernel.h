/* The kernel's ELF file, and the options that it will accept. Each function dies on bad input. */
#pragma once

#include <glib.h>

#include "tools/code/build.h"

#define KERNEL_FLAG(target) TEXT_FLAG("kernel", target, "FILE", "another build of the kernel")

struct kernel {
	char *path;
	GString *bytes;
	GArray *tests; /* struct test, in the order they run; empty if it has no catalog */
	const struct code *code; /* the user's, to be booted with it; or NULL */
};

/* NULL is the kernel that came with the program. */
struct kernel *kernel_load(const char *path);

/* Builds the code that the request names, if any, and adds its tests. */
void kernel_add_code(struct kernel *kernel, const struct code_request *request);

/* Refuses what the kernel would refuse, as far as that can be known without the machine. */
void kernel_check_options(const struct kernel *kernel, const char *line, struct options *options);

/* Refuses a glob that matches none of the kernel's tests, with the nearest names. NULL passes. */
void kernel_check_globs(const struct kernel *kernel, const char *what, const char *globs);
