/* The flags that name the user's own code. run, image and export take the same ones. */
#pragma once

#include "tools/command.h"

#define ASM_SYNTAXES "att|intel"

struct code_request {
	char **files, **cflags, **snippet, **init; /* each NULL, or a NULL-terminated list */
	char *syntax, *unroll;
};

#define CODE_FLAGS(request)                                                                      \
	REPEATED_FLAG("code", &(request)->files, "FILE",                                         \
	              "C, assembly, an object or an archive; each bench_NAME() is a benchmark"), \
	        REPEATED_FLAG("cflags", &(request)->cflags, "FLAGS",                             \
	                      "compiler flags for --code, after -O2 -g"),                        \
	        REPEATED_FLAG("asm", &(request)->snippet, "TEXT",                                \
	                      "instructions to measure; RDI points to scratch memory"),          \
	        REPEATED_FLAG("asm-init", &(request)->init, "TEXT",                              \
	                      "instructions that run before them, uncounted"),                   \
	        TEXT_FLAG("asm-syntax", &(request)->syntax, ASM_SYNTAXES, "default: att"),       \
	        TEXT_FLAG("unroll", &(request)->unroll, "N",                                     \
	                  "calls or copies between two readings (default: 1 call, 100 copies)")
