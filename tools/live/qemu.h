/* A guest under QEMU or the simulator, from its command line to its end. */
#pragma once

#include "tools/live/receiver.h"

#define ACCELERATORS "tcg|kvm"
enum accelerator {
	ACCEL_TCG,
	ACCEL_KVM
};

#define FIRMWARES "bios|uefi|direct"
enum firmware {
	FIRMWARE_BIOS,
	FIRMWARE_UEFI,
	FIRMWARE_DIRECT
};

#define MEDIA "cd|usb"
enum medium {
	MEDIUM_CD,
	MEDIUM_USB
};

struct guest {
	const char *qemu; /* the program; NULL is the one on the PATH */
	enum accelerator accelerator;
	char **simulator;              /* flags for its launcher, or NULL for plain QEMU */
	const char *cpus, *memory_mib; /* NULL for the default */
	enum firmware firmware;
	const char *kernel, *options; /* for FIRMWARE_DIRECT */
	const char *module;           /* likewise, or NULL */
	const char *image;            /* for the others */
	enum medium medium;
	char **extra; /* the user's own arguments to QEMU, or NULL */
};

/* The caller frees it. */
GStrv qemu_command(const struct guest *guest);

struct qemu_ending {
	bool failed;    /* it exited by itself with an error */
	bool kvm_error; /* KVM could not go on with the guest */
};

/* Runs the command until the receiver stops. QEMU is gone when this returns. */
struct qemu_ending qemu_run(char **command, struct receiver *receiver, bool powers_off);
