/* The CPU that the user names on the command line. Each function dies if it cannot. */
#pragma once

#include "tools/cpu/dump.h"

/* A file, standard input for "-", or else the simulator's profile of that name. */
struct cpuid_dump *dump_from_profile_or_file(const char *name);

/* Dies, with the nearest names, unless the simulator has that profile, or there is such a file. */
void simulator_check_profile(const char *name);
void simulator_check_fault(const char *name);

/* The name itself, or for a pipe or a log a dump that this program and its children can read again.
 */
const char *dump_lasting_name(const char *name);
