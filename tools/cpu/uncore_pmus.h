/* The uncore PMUs that the kernel would list on a dumped machine. */
#pragma once

#include "tools/cpu/dump.h"
#include "tools/cpu/facts.h"

/* An array of objects. Empty on Intel, where CPUID does not give the number of boxes. */
struct fact uncore_pmus_of(const struct cpuid_dump *dump);
