/*
 * UEFI's variable services. They are called at the physical addresses where firmware left them, so
 * SetVirtualAddressMap, which firmware most often gets wrong, is never needed. Firmware can fault
 * or hang in any of these: call them under fault_protect().
 */
#pragma once

#include "lib/boot_info.h"
#include "lib/saved_log.h"

/* Moves this CPU, for good, to page tables that firmware can run on. */
bool efi_open(const struct boot_info *boot, struct error *error);

bool efi_query_store(struct variable_store *store, struct error *error);

/* Writes the saved log's variable with that number. A size of 0 deletes it, if it exists. */
bool efi_write_piece(unsigned number, const void *data, size_t size, struct error *error);
