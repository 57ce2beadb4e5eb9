/* What `cpuid -r` prints: the CPUID answers of each CPU of a machine. */
#pragma once

#include <glib.h>

#include "lib/cpuid.h"
#include "lib/error.h"

#define DUMP_MAX_BYTES (64 * MIB)
#define DUMP_MAX_LEAVES 1024 /* for one CPU; the CPUs are limited to MAX_CPUS */

typedef struct cpuid_dump CpuidDump; /* the name that g_autoptr() needs */

/*
 * NULL, with the line and the cause in `error`, if the text is no dump. It may have any line ends
 * and letter case, be UTF-16, and carry timestamps or other lines.
 */
struct cpuid_dump *dump_parse(const char *bytes, size_t size, struct error *error);
void dump_free(struct cpuid_dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpuidDump, dump_free)

/* A leaf that describes the PMU, and that the CPU has but the dump lacks. 0 if there is none. */
uint32_t dump_absent_leaf(const struct cpuid_dump *dump);

/* At least 1. */
unsigned dump_cpu_count(const struct cpuid_dump *dump);

/* CPUs are counted in the order of the file. A leaf that the dump lacks reads as zeros. */
struct cpuid_source dump_cpu(const struct cpuid_dump *dump, unsigned index);
