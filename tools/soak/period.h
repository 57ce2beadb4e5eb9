/* Whether events come at a steady rate. */
#pragma once

#include <stddef.h>

/*
 * The period of ascending times, or 0 if they have none. Events may be missing, and a few may be
 * strays. It takes at least four.
 */
double period_of(const double *times, size_t count);
