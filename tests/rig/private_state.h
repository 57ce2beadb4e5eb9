/* Showing that each CPU has registers of its own, and that all of them work. */
#pragma once

#include <stdbool.h>

/* Each acts on the CPU that calls it. */
struct private_state {
	bool (*is_here)(void);
	void (*mark)(void);         /* gives the registers values other than their idle ones */
	void (*expect_marks)(void); /* fails the test if one has changed */
	void (*exercise)(void);     /* judges them at work, and leaves them idle */
};

/*
 * For a check ON_BOOT_CPU. It marks every usable CPU, and then has one after another look at its
 * marks and work: upwards, and again downwards, so that each has seen every other at work.
 */
void expect_private_state(const struct private_state *state);
