/*
 * The run's progress and summary, on the screen. It draws only when it is told of a step or a
 * record, so never during a measurement. With no screen these do nothing.
 */
#pragma once

#include "lib/record.h"

/* A step of start-up begins. The name must last. */
void display_step(const char *name);

void display_record(const struct record *record);

/* The last lines of the summary. */
void display_footnote(bool good, const char *text);
