/* The kernel's entry, and the options that it was given. */
#pragma once

#include "lib/boot_info.h"

extern struct options options;
extern struct bytes boot_module; /* empty if the boot loader gave none */

_Noreturn void kernel_main(struct boot_info *boot);
