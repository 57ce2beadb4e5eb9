/*
 * The type of a recorded branch, from the machine code at its source. Most CPUs do not record
 * it.
 */
#pragma once

#include "pmu/branch/pure/entry.h"

/* Enough for two of the longest instructions, and a displacement to spare. */
#define BRANCH_CODE_BYTES 40

/*
 * `code` is the 64-bit code at entry->from. An instruction that cannot have gone to entry->to was
 * interrupted or faulted, which counts as a far branch.
 */
enum branch_type branch_type_from_code(const uint8_t code[BRANCH_CODE_BYTES],
                                       const struct branch_entry *entry);

/*
 * AMD records a fused compare and jump at the address of the compare. Gives the bytes from
 * there to the jump, or 0 if this is no such pair.
 */
unsigned branch_fused_offset(const uint8_t code[BRANCH_CODE_BYTES],
                             const struct branch_entry *entry);
