#include "pmu/pure/event_names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_SPELLINGS 4

typedef const char *const spellings[MAX_SPELLINGS];

static spellings hardware_names[HARDWARE_EVENTS] = {
        [HARDWARE_CYCLES] = {"cycles", "cpu-cycles"},
        [HARDWARE_INSTRUCTIONS] = {"instructions"},
        [HARDWARE_CACHE_REFERENCES] = {"cache-references"},
        [HARDWARE_CACHE_MISSES] = {"cache-misses"},
        [HARDWARE_BRANCHES] = {"branches", "branch-instructions"},
        [HARDWARE_BRANCH_MISSES] = {"branch-misses"},
        [HARDWARE_BUS_CYCLES] = {"bus-cycles"},
        [HARDWARE_STALLED_FRONTEND] = {"stalled-cycles-frontend", "idle-cycles-frontend"},
        [HARDWARE_STALLED_BACKEND] = {"stalled-cycles-backend", "idle-cycles-backend"},
        [HARDWARE_REF_CYCLES] = {"ref-cycles"},
};

static spellings alias_names[] = {
        [ALIAS_MEM_LOADS] = {"mem-loads"},
        [ALIAS_MEM_STORES] = {"mem-stores"},
        [ALIAS_TOPDOWN] = {"topdown"},
};

static spellings cache_names[CACHE_IDS] = {
        [CACHE_L1D] = {"L1-dcache", "l1d"},
        [CACHE_L1I] = {"L1-icache", "l1i"},
        [CACHE_LL] = {"LLC"},
        [CACHE_DTLB] = {"dTLB"},
        [CACHE_ITLB] = {"iTLB"},
        [CACHE_BPU] = {"branch", "bpu"},
        [CACHE_NODE] = {"node"},
};

static spellings operation_names[CACHE_OPERATIONS] = {
        [CACHE_READ] = {"loads", "load", "read"},
        [CACHE_WRITE] = {"stores", "store", "write"},
        [CACHE_PREFETCH] = {"prefetches", "prefetch"},
};

static spellings result_names[CACHE_RESULTS] = {
        [CACHE_ACCESS] = {"refs", "access"},
        [CACHE_MISS] = {"misses", "miss"},
};

/* Steps over a word of the table, and over the hyphen if more follows. Returns its row, or -1. */
static int take_word(const char **text, spellings *table, int rows)
{
	for (int row = 0; row < rows; row++) {
		for (int i = 0; i < MAX_SPELLINGS && table[row][i]; i++) {
			const size_t length = strlen(table[row][i]);

			if (strncasecmp(*text, table[row][i], length) != 0)
				continue;
			const char *end = *text + length;

			if (*end && (*end != '-' || !end[1]))
				continue;
			*text = *end ? end + 1 : end;
			return row;
		}
	}
	return -1;
}

static bool lookup_hardware(const char *name, uint64_t *config)
{
	const int event = take_word(&name, hardware_names, HARDWARE_EVENTS);

	*config = (uint64_t)event;
	return event >= 0 && !*name;
}

static bool lookup_alias(const char *name, struct event_attr *attr)
{
	const int alias = take_word(&name, alias_names, ARRAY_SIZE(alias_names));

	if (alias < 0 || *name)
		return false;
	attr->type = EVENT_TYPE_RAW;
	attr->alias = alias;
	return true;
}

static bool lookup_cache(const char *name, uint64_t *config)
{
	const int cache = take_word(&name, cache_names, CACHE_IDS);

	if (cache < 0)
		return false;
	const int operation = take_word(&name, operation_names, CACHE_OPERATIONS);
	const int result = take_word(&name, result_names, CACHE_RESULTS);

	*config = CACHE_CONFIG(cache, operation < 0 ? CACHE_READ : operation,
	                       result < 0 ? CACHE_ACCESS : result);
	return !*name;
}

bool event_generic_name(size_t index, char name[EVENT_GENERIC_NAME_SIZE])
{
	if (index < HARDWARE_EVENTS) {
		snprintf(name, EVENT_GENERIC_NAME_SIZE, "%s", hardware_names[index][0]);
		return true;
	}
	index -= HARDWARE_EVENTS;

	const size_t cache = index / CACHE_RESULTS / CACHE_OPERATIONS;
	const size_t operation = index / CACHE_RESULTS % CACHE_OPERATIONS;
	const bool misses = index % CACHE_RESULTS == CACHE_MISS;

	if (cache < CACHE_IDS)
		snprintf(name, EVENT_GENERIC_NAME_SIZE, "%s-%s%s", cache_names[cache][0],
		         operation_names[operation][misses], misses ? "-misses" : "");
	return cache < CACHE_IDS;
}

bool event_parse_hex(const char *text, uint64_t *value)
{
	if (strncasecmp(text, "0x", 2) == 0)
		text += 2;
	const size_t digits = strspn(text, "0123456789abcdefABCDEF");

	*value = strtoull(text, NULL, 16);
	return digits && digits <= 16 && !text[digits];
}

bool event_name_lookup(const char *name, struct event_attr *attr)
{
	uint64_t config;

	if (lookup_alias(name, attr))
		return true;
	if (lookup_hardware(name, &config))
		attr->type = EVENT_TYPE_HARDWARE;
	else if (lookup_cache(name, &config))
		attr->type = EVENT_TYPE_HW_CACHE;
	else if (tolower((unsigned char)*name) == 'r' && event_parse_hex(name + 1, &config))
		attr->type = EVENT_TYPE_RAW;
	else
		return false;
	attr->config = config;
	return true;
}
