/*
 * Declaring a test, and what it can say. A test runs with interrupts on and every other CPU
 * halted. When it ends, however it ends, its events are closed, its NMI sources dropped, the PMUs
 * turned off and its borrowed memory returned.
 */
#pragma once

#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "kernel/expect.h"
#include "kernel/experiment.h"
#include "kernel/main.h"
#include "kernel/report.h"
#include "kernel/verdict.h"
#include "lib/catalog.h"

#define TEST_(id, ...)                                                                      \
	static void id(void);                                                               \
	static const struct test id##_test                                                  \
	        __attribute__((used, section(CATALOG_SECTION))) = {.run = id, __VA_ARGS__}; \
	static void id(void)

/* `CHECK(id, .name = "pmc.x", .needs = has_x, .about = "One line") { ... }`; see struct test. */
#define CHECK(id, ...) TEST_(id, .kind = TEST_CHECK, __VA_ARGS__)
#define MEASUREMENT(id, ...) TEST_(id, .kind = TEST_MEASUREMENT, __VA_ARGS__)

/* Notes that something was judged, and held. */
static inline bool test_held(void)
{
	verdict.judged = true;
	return true;
}

/*
 * Each fails the test if it does not hold, lets it go on, and gives whether it held. A check that
 * ends without having come to one of these, or to REQUIRE, has judged nothing and is skipped.
 */
#define EXPECT(condition, ...) ((condition) ? test_held() : (test_fail(__VA_ARGS__), false))
/* These three show the C expression. expect_that() takes words instead. */
#define EXPECT_EQ(actual, expected) expect_near(#actual, actual, expected, 0)
#define EXPECT_NEAR(actual, expected, tolerance) expect_near(#actual, actual, expected, tolerance)
#define EXPECT_RANGE(actual, least, most) expect_range(#actual, actual, least, most)

/* Fails the test and ends it on this CPU. */
#define REQUIRE(condition, ...) \
	((condition) ? (void)test_held() : (test_fail(__VA_ARGS__), test_end()))

bool expect_near(const char *what, uint64_t actual, uint64_t expected, uint64_t tolerance);
bool expect_range(const char *what, uint64_t actual, uint64_t least, uint64_t most);

PRINTF_LIKE(1) void test_fail(const char *format, ...);
_Noreturn void test_end(void);

/* For a reason that shows only once the test is running. Say what to do about it. */
PRINTF_LIKE(1) _Noreturn void test_skip(const char *format, ...);

/* Neither fails the test: behaviour that no document confirms, and a known erratum, by number. */
PRINTF_LIKE(1) void test_observe(const char *format, ...);
PRINTF_LIKE(2) void test_erratum(const char *id, const char *format, ...);

/* Unknown NMIs that the test caused on purpose. Any others get a warning. */
void test_planted_nmis(uint64_t count);

/* For a check that would take an NMI from outside for its own: if it fails, the runner listens. */
void test_claims_any_nmi(void);

/* Zeroed memory until the test ends. Skips the test if there is not enough. */
void *test_memory(size_t size);

/* The CPUs that `cpus=` selects. */
extern struct cpuset selected_cpus;

/* Those that a test may involve besides: the list of `cpus=LIST`, else every online CPU. */
const struct cpuset *test_usable_cpus(void);
