/* The log that save=efi leaves, in a folder of efivarfs's form. */
#pragma once

#include <glib.h>

/* Its text, as the serial port would have given it. On NULL, the error's code is the status.
 */
GString *saved_log_read(const char *folder, GError **error);

/* Removes its variables and no others, and returns how many there were. Dies if it cannot. */
unsigned saved_log_remove(const char *folder);
