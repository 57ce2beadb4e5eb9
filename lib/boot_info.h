/* What the boot loader tells the kernel, whichever protocol it speaks. */
#pragma once

#include "lib/acpi.h"
#include "lib/options.h"
#include "lib/ranges.h"

enum boot_path {
	BOOT_BIOS,
	BOOT_UEFI,
	BOOT_DIRECT
};

enum framebuffer_kind {
	FRAMEBUFFER_NONE,
	FRAMEBUFFER_PIXELS,
	FRAMEBUFFER_TEXT /* VGA's, so the width and the height are in characters */
};

struct framebuffer {
	enum framebuffer_kind kind;
	uint64_t address;
	uint32_t pitch, width, height;
	unsigned pixel_size; /* in bytes */
	struct {
		uint8_t shift, bits;
	} channels[3]; /* red, green and blue */
};

/* All copies: a loader leaves its own structures in memory that its map calls free. */
struct boot_info {
	enum boot_path path;
	uint64_t load_address;     /* of the image's first byte */
	uint64_t efi_system_table; /* 0 unless the firmware is 64-bit UEFI */
	struct ranges ram;         /* free, but for the image itself */
	struct range module;       /* where the first boot module lies; empty if none came */
	struct ranges
	        efi_memory; /* of firmware's runtime and boot services; the latter counts as free */
	struct framebuffer framebuffer;
	uint8_t rsdp[ACPI_RSDP_SIZE];
	char command_line[OPTIONS_MAX_LINE + 2]; /* one spare, so that too long a line shows */
};

/* Fills in everything but the load address, from the multiboot2 information structure. */
void boot_info_from_multiboot2(struct boot_info *info, struct bytes structure);

/*
 * Reads a list of address, size and type entries, in any order. Where they overlap, reserved
 * wins.
 */
void boot_info_read_memory_map(struct boot_info *info, struct bytes map, size_t entry_size);
