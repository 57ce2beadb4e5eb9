/* save=efi: keeping a copy of the log, and leaving it in UEFI variables once the run is over. */
#pragma once

#include "lib/boot_info.h"
#include "lib/record.h"

/* Before the first record. NULL, or why this machine cannot save. Without it the rest do nothing.
 */
const char *save_prepare(const struct boot_info *boot);

void save_record(const struct record *record);

/* After the last record. It tells the screen and the console how it went. */
void save_finish(void);
