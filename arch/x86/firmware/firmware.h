/* Finding the firmware's tables: ACPI, SMBIOS and, with no MADT, the MP table. */
#pragma once

#include "lib/boot_info.h"
#include "lib/smbios.h"

void firmware_init(const struct boot_info *boot);

/* The first, or the n-th, ACPI table with this signature. Empty if there is none. */
struct bytes acpi_table(const char *signature);
struct bytes acpi_nth_table(const char *signature, unsigned n);

/* Parsed once. All zero where the table is absent. */
extern struct acpi_fadt firmware_fadt;
extern struct acpi_madt firmware_madt;
extern struct smbios_names firmware_names;
