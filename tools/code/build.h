/* From --code and --asm to a module that the kernel loads. */
#pragma once

#include "lib/code_module.h"
#include "tools/code/request.h"

struct code {
	GString *bytes; /* the boot module */
	struct code_module module;
	GString *elf;         /* what it was made from, with its debugging information */
	uint64_t text_offset; /* where the instructions are in that */
};

/* NULL if the request names no code. Dies if the code cannot be built. */
struct code *code_build(const struct code_request *request);

/* Dies if writing `output`, which may be NULL, would destroy one of the request's files. */
void code_request_guard(const struct code_request *request, const char *output);
