/* Several runs in one report, on standard output. Each can be freed as soon as it is added. */
#pragma once

#include "tools/report/request.h"

struct fleet *fleet_begin(const struct request *request);

void fleet_add(struct fleet *fleet, const char *name, const struct boot_log *boot);

/* For a log that gave no run. `status` is what a report of it alone would exit with. */
void fleet_add_unread(struct fleet *fleet, const char *name, enum status status, const char *why);

/* Prints the rest, frees the fleet, and returns the worst status. */
enum status fleet_end(struct fleet *fleet);
