/* Boots a guest once or several times, into one log and one report. */
#pragma once

#include "tools/live/qemu.h"
#include "tools/report/request.h"

struct boots {
	struct guest guest;
	uint64_t count;            /* 0 is one boot, with the report of a single run */
	uint64_t seed;             /* the simulator's in the first boot; each further one adds 1 */
	uint64_t timeout, silence; /* as for a receiver; the timeout is for all boots together */
	bool powers_off;
	struct log_file *saved; /* optional; it is closed afterwards */
};

/* Prints the report, and returns the exit status. */
enum status boots_run(const struct boots *boots, const struct request *request);
