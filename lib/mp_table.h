/* The tables of Intel's MultiProcessor Specification 1.4, which list the CPUs where ACPI is off. */
#pragma once

#include "lib/acpi.h"

#define MP_POINTER_SIZE 16
#define MP_TABLE_MAX_SIZE 0xffff

/* The configuration table's address; 0 unless these bytes are a floating pointer structure. */
uint32_t mp_parse_pointer(struct bytes pointer);

/* Adds the table's enabled CPUs and I/O APICs to what the MADT would have given. */
void mp_parse_table(struct bytes table, struct acpi_madt *madt);
