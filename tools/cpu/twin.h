/* The machine that wrote a log, as a dump. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What `cpuid -r` would have printed there. NULL if the path is no log; dies if it has no CPUID. */
GString *twin_dump(const char *path);

/* The first release wrote such logs. They give only the vendor, family, model and stepping. */
bool is_log_without_cpuid(const char *path);
