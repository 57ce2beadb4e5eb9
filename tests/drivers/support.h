/*
 * Tests of the drivers, where the checks test the hardware. They go into build/drivers.elf, which
 * is never shipped, so they may count on the simulator's exactness.
 */
#pragma once

#include <stdio.h>

#include "kernel/counting.h"
#include "kernel/known_code.h"
#include "kernel/test.h"

/* An event in perf's spelling. If this CPU has no such PMU, its type is one that none has. */
struct event_attr attr_of(const char *text);

/* All three on this CPU. The first gives NULL for a refusal, and the second ends the test. */
struct event *try_open(struct event_attr attr, struct event *leader);
struct event *must_open(const char *text, struct event *leader);
/* A refusal must say these words, and keep no memory. */
void expect_refusal(struct event_attr attr, struct event *leader, const char *words);

void expect_words(const char *text, const char *words);

/* In pages. */
uint64_t free_memory(void);
/* Borrows the rest, until the test ends. */
void leave_memory(uint64_t pages);

/* Each turn is 3 instructions, with one load and one taken branch. */
void run_loads(uint64_t turns);

/* Any but this one. The test is skipped if there is none. */
unsigned other_cpu(void);

/* Every register of this CPU that turns a PMU on or shows its interrupt, and the NMI sources. */
struct controls {
	size_t count;
	struct {
		uint32_t msr;
		uint64_t value;
	} at[64];
	uint32_t lvt;
	const void *nmi_source, *irq_source;
};

struct controls controls_now(void);
void expect_controls(const struct controls *wanted, const char *when);
