/* Choosing the tests and their CPUs, and running them one by one. */
#pragma once

#include "lib/catalog.h"

extern const struct test *running_test;

/* For a stage's plan(): adds a copy of a test that the image does not hold. */
void runner_add_test(const struct test *test);

/* Refuses options that do not fit this image or this machine. */
bool runner_plan(struct error *error);

void runner_run(void);

/* The last record. */
void runner_report_end(void);
