/* The tests code.NAME, one for each benchmark of the user's. */
#pragma once

#include "profile/code/load.h"

/* Hands them to the runner. Returns whether any of them will run. */
bool code_add_tests(void);
