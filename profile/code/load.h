/* Puts the user's code, which came as a boot module, into memory. */
#pragma once

#include "lib/code_module.h"

#define CODE_STACK_SIZE (8 * MIB)

/* Its header is NULL if there is no code. */
extern struct code_module user_code;

/* Once. It is no error if the boot loader gave no module. */
bool code_load(struct error *error);

/* Gives the globals their first values again, and zeroes the scratch memory. */
void code_restore(void);

uint64_t code_thread_pointer(void);

/* Takes the code, its data and its translations out of every cache. */
void code_evict(void);
