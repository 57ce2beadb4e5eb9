/* Turns the linked ELF into the module that lib/code_module.h describes. */
#pragma once

#include "tools/code/build.h"

struct code *module_from_elf(const char *path);
