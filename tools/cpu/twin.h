/* The machine that wrote a log, as a dump. */
#pragma once

#include <glib.h>

/* What `cpuid -r` would have printed there. NULL if the path is no log; dies if it has no CPUID. */
GString *twin_dump(const char *path);
