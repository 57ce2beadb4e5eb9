/*
 * Comparisons whose failure reads as a sentence about the hardware:
 *
 *     expect_that(count, within(8, 4000), "IA32_PMC%u after a loop of known branches", number);
 *     CPU 2: IA32_PMC3 after a loop of known branches is 3875, expected 3992 to 4008
 *
 * The format names the register and field as the vendor's manual does, and the conditions.
 */
#pragma once

#include "lib/bits.h"

struct expected {
	uint64_t least, most;
	bool hex;
};

static inline struct expected between(uint64_t least, uint64_t most)
{
	return (struct expected){.least = least, .most = most};
}

static inline struct expected exactly(uint64_t value)
{
	return between(value, value);
}

/* The same for an address or the contents of a register, which are shown in hex. */
static inline struct expected exactly_hex(uint64_t value)
{
	return (struct expected){.least = value, .most = value, .hex = true};
}

static inline struct expected at_least(uint64_t least)
{
	return between(least, UINT64_MAX);
}

static inline struct expected at_most(uint64_t most)
{
	return between(0, most);
}

static inline struct expected within(uint64_t tolerance, uint64_t value)
{
	return between(value - min_u64(tolerance, value),
	               value + min_u64(tolerance, UINT64_MAX - value));
}

static inline bool is_as_expected(uint64_t seen, struct expected expected)
{
	return seen >= expected.least && seen <= expected.most;
}

/* Fails the test unless the value is as expected, lets it go on, and gives whether it was. */
PRINTF_LIKE(3) bool expect_that(uint64_t seen, struct expected expected, const char *format, ...);

/* The same, but a failure ends the test on this CPU. */
#define require_that(...) (expect_that(__VA_ARGS__) ? (void)0 : test_end())

/* The same, but unless `documented` a mismatch is an observation, and fails nothing. */
PRINTF_LIKE(4)
bool expect_if(bool documented, uint64_t seen, struct expected expected, const char *format, ...);
