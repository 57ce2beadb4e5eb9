/* Booting the kernel through GRUB. `options` have passed kernel_check_options(). */
#pragma once

#include "tools/boot/kernel.h"

#define CODE_MODULE_NAME "pmuscope.code" /* beside the kernel */

/* An image for BIOS and UEFI, as a CD or a USB stick. */
GString *grub_iso(const struct kernel *kernel, const char *options);

/* Makes an image boot its first entry at once. False if it has no menu of ours. */
bool grub_skip_menu(GString *iso);

/* The same for a file, which stays as it is: gives the path of a copy, or else that of the file. */
const char *grub_image_without_menu(const char *path);

/* Fills FOLDER/pmuscope, for a TFTP server whose root is FOLDER. */
void grub_write_netboot(const struct kernel *kernel, const char *options, const char *folder);

/* An entry for a machine's own GRUB, which looks for the kernel in its own folder. */
GString *grub_menu_entry(const struct kernel *kernel, const char *options);
