/* Known memory traffic for the uncore checks, and events that it is sure to move. */
#pragma once

#include <inttypes.h>

#include "kernel/test.h"
#include "tests/rig/uncore_meter.h"

#define UNCORE_CHECK(id, ...) CHECK(id, .scope = ON_BOOT_CPU, __VA_ARGS__)

#define for_each_usable_set(name) \
	for_each_uncore_set(name) \
		if (uncore_set_is_usable(name))

/* For messages: `test_fail(SET_FORMAT " is dead", SET_NAME(set))`. */
#define SET_FORMAT "%s on CPU %u"
#define SET_NAME(set) (set)->pmu->pmu.name, (set)->owner

/* Like EXPECT(), but only an observation where no document confirms the expectation. */
#define EXPECT_IF(confirmed, condition, ...) \
	((condition) ? test_held() : (((confirmed) ? test_fail : test_observe)(__VA_ARGS__), false))

struct lines {
	char *start;
	size_t count;
};

/* Each takes a struct lines. Writing also flushes, so that every line reaches memory. */
void lines_flush(void *lines);
void lines_read(void *lines);
void lines_write(void *lines);

/* Has the set's owner read a few thousand lines from its own node's memory. */
void stir(const struct uncore_set *set);

struct lively_event {
	uint64_t config;
	uint64_t least; /* that a stir adds; 0 if no known event follows one */
};

struct lively_event find_lively_event(const struct uncore_set *set);

/* Skips the check unless it has judged some counter. */
void require_judged(unsigned judged);

/* The counter's register, read or written by the set's owner behind the driver's back. */
uint64_t raw_count(struct event *event);
void set_raw_count(struct event *event, uint64_t value);

/* Another CPU that the test may use and that shares the set, or MAX_CPUS. */
unsigned other_sharer(const struct uncore_set *set);
