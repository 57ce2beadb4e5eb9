/* The container of a perf.data file: event attributes, records and feature sections. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

#include "lib/bits.h"

/* The bit that announces each section in the header. */
enum perf_feature {
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_DESC = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_PMU_CAPS = 31,
	FEATURE_LIMIT
};

/* Samples name their event by `id`. */
struct perf_event {
	struct perf_event_attr attr;
	uint64_t id;
	char *name, *pmu;
	uint64_t ibs_caps;
};

struct perf_file {
	GPtrArray *events; /* struct perf_event */
	GString *records;
	GString *features[FEATURE_LIMIT]; /* NULL where absent */
};

struct perf_file perf_file_new(void);
void perf_file_free(struct perf_file *file);

/* Appends the bytes of a value, which are little-endian as the file needs. The parentheses keep out
 * GLib 2.76's macro of that name, which would split the value at its commas. */
#define PUT(bytes, type, ...) \
	(g_string_append_len)(bytes, (const char *)&(type){__VA_ARGS__}, sizeof(type))

/* With a NUL, and more up to a multiple of 8 bytes. */
void perf_put_padded(GString *bytes, const char *text);

/* The same after its length, as feature sections hold strings. */
void perf_put_string(GString *bytes, const char *text);

void perf_add_record(struct perf_file *file, uint32_t type, uint16_t misc, const GString *body);

/* The whole file. */
GString *perf_file_bytes(const struct perf_file *file);
