/* What a live run is doing, on standard error: a line a test, or one line on a terminal. */
#pragma once

#include "tools/log/entry.h"

struct progress {
	uint64_t planned, started, finished;
	bool line_is_open;
	uint64_t tenths; /* of the running test, when it was last shown */
	int64_t shown_time;
};

void progress_show(struct progress *progress, const struct entry *entry);

static inline bool progress_is_done(const struct progress *progress)
{
	return progress->planned && progress->finished >= progress->planned;
}

/* Makes way for other output. */
void progress_clear(struct progress *progress);
