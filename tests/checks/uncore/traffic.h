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

/* Each takes a struct lines. */
void lines_flush(void *lines);
void lines_read(void *lines);
void lines_modify(void *lines);

/* Has the set's owner read a few thousand lines from its own node's memory. */
void stir(const struct uncore_set *set);

/* What one event of the set counts in a stir; or in the same by another CPU. */
uint64_t count_stir(const struct uncore_set *set, uint64_t config);
uint64_t count_stir_on(const struct uncore_set *set, uint64_t config, unsigned cpu);

struct lively_event {
	const struct uncore_set *set;
	uint64_t config;
	uint64_t least; /* that a stir adds; 0 if no known event follows one */
};

/* Tries the set's known events from that one on. */
struct lively_event find_lively_event(const struct uncore_set *set, enum uncore_meaning first);

/* Of the next usable set that has one, or of none. NULL starts from the first set. */
struct lively_event next_lively_event(const struct uncore_set *after);

#define for_each_lively_set(name)                                             \
	for (struct lively_event(name) = next_lively_event(NULL); (name).set; \
	     (name) = next_lively_event((name).set))

/* A group, which is off, with the event on each of the set's counters. */
struct event *open_on_every_counter(struct lively_event lively);

/* Skips the check unless it has judged some counter. */
void require_judged(unsigned judged);

/* A register, or an event's counter, read or written by the owner behind the driver's back. */
uint64_t raw_read(const struct uncore_set *set, uint32_t msr);
void raw_write(const struct uncore_set *set, uint32_t msr, uint64_t value);
uint64_t raw_count(struct event *event);
void set_raw_count(struct event *event, uint64_t value);

/* Another CPU that the test may use and that shares the set, or MAX_CPUS. */
unsigned other_sharer(const struct uncore_set *set);
