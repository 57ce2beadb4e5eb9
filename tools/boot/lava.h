/* A job for LAVA, the lab scheduler, that boots the kernel and collects its results. */
#pragma once

#include "tools/boot/kernel.h"

struct lava_job {
	const char *device_type; /* NULL is "qemu"; any other is booted by LAVA's own GRUB */
	const char *folder_url;  /* where the worker finds the image; NULL is where it is written */
};

/* Writes the job to `path`, and what it boots beside it. */
void lava_write_job(const struct lava_job *job, const struct kernel *kernel, const char *line,
                    const struct options *options, const char *path);
