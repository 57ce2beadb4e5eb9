/* A program whose output goes to a receiver. It never outlives this one. */
#pragma once

#include <sys/types.h>

#include "tools/live/receiver.h"

struct child {
	/* It gets a process group of its own, so neither Ctrl-C nor the terminal. */
	bool detached;
	pid_t pid;
	int input; /* held open and silent */
	bool has_exited;
	int status;
	GHashTable *strangers; /* children that were there before, such as the shell's `>(tee)` */
};

/* Its standard output becomes the receiver's input, and its standard error the side channel. */
bool child_start(struct child *child, char **command, struct receiver *receiver, GError **error);

/*
 * Closes its input and gives it `seconds` to exit, then ends it and whatever it started. Returns
 * the wait status.
 */
int child_end(struct child *child, struct receiver *receiver, double seconds);
