/* A fault in words: what happened, in which function, and with which MSR. */
#pragma once

#include "arch/x86/cpu/trap.h"
#include "lib/error.h"

struct error fault_describe(const struct fault *fault);
