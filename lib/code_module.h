/*
 * The user's own code, as the host program hands it to the kernel: a boot module. It holds this
 * header, the benchmarks, the symbols, their names and the memory image, in that order.
 */
#pragma once

#include "lib/bytes.h"
#include "lib/catalog.h"
#include "lib/options.h"

#define CODE_MAGIC "pmuscope code 1"
#define CODE_FUNCTION_PREFIX "bench_"
#define CODE_TEST_PREFIX "code."
#define CODE_MAX_NAME (sizeof((struct test){0}.name) - sizeof(CODE_TEST_PREFIX))
#define CODE_MAX_BENCHMARKS 256

/* The image lies below 2 GiB, as ordinary objects expect. Nothing is mapped between the parts. */
#define CODE_IMAGE UINT64_C(0x10000000)
#define CODE_IMAGE_LIMIT UINT64_C(0x80000000)
#define CODE_SCRATCH UINT64_C(0x10000000000)
#define CODE_HEAP UINT64_C(0x20000000000)
#define CODE_STACK UINT64_C(0x30000000000)

/* Read-only in the image, where the kernel fills it in. */
struct code_link {
	uint64_t harness;        /* every entry point ends with a jump to here */
	uint64_t thread_pointer; /* thread-local variables lie below it, and the heap above */
	uint64_t heap_end;
};

/* A benchmark's entry points. The differences between them cancel what the harness costs. */
enum code_body {
	BODY_NONE,
	BODY_FEW,  /* as many calls or copies as --unroll says */
	BODY_MANY, /* a multiple of that */
	CODE_BODIES
};

struct code_benchmark {
	char name[40]; /* with neither prefix */
	uint64_t is_snippet;
	uint64_t prepare; /* the entry point to take before each body; 0 if there is none */
	uint64_t bodies[CODE_BODIES];
	uint64_t copies[CODE_BODIES];
};

struct code_symbol {
	uint64_t address, size;
	uint64_t name; /* an offset into the names */
};

struct code_header {
	char magic[16];
	uint32_t crc;    /* of all that follows it */
	uint32_t digest; /* of the instructions, so that a log names the build that made it */
	uint64_t benchmark_count, symbol_count, names_size, image_size;
	uint64_t text_start, text_end;
	uint64_t writable_start, end; /* of the image in memory, which is zero past image_size */
	uint64_t thread_local_size;
	uint64_t link;  /* where the struct code_link is */
	uint64_t start; /* the entry point that sets up the C library and runs constructors */
};

struct code_module {
	const struct code_header *header;
	const struct code_benchmark *benchmarks;
	const struct code_symbol *symbols; /* sorted by address */
	const char *names;
	const uint8_t *image;
};

/* The value of `crc` for a module, which is at least as long as its header. */
uint32_t code_module_crc(struct bytes bytes);

/* Refuses a module that was damaged on its way. The result points into the bytes. */
bool code_module_open(struct code_module *module, struct bytes bytes, struct error *error);

/* The benchmark as a test, but for `run` and `stage`. */
struct test code_benchmark_test(const struct code_benchmark *benchmark);

/* NULL if there is none of that name, or no name. One in another letter case is second best. */
const struct code_benchmark *code_module_find(const struct code_module *module, const char *name);

/* Refuses a workload= that is neither built in nor in the module, whose header may be NULL. */
bool code_module_check_workload(const struct code_module *module, const struct options *options,
                                struct error *error);
