/* Parsers for ACPI tables. Each takes a whole table, and trusts none of it. */
#pragma once

#include "lib/bytes.h"
#include "lib/console_spec.h"
#include "lib/cpuset.h"

#define ACPI_HEADER_SIZE 36
#define ACPI_RSDP_SIZE 36
#define ACPI_MAX_IOAPICS 128

/* A register in I/O or memory space. The address is 0 if the table has none. */
struct acpi_register {
	uint64_t address;
	bool in_memory;
};

struct acpi_root {
	uint64_t address; /* of the XSDT, else of the RSDT; 0 if the RSDP is not valid */
	unsigned entry_size;
};

struct acpi_root acpi_parse_rsdp(struct bytes rsdp);

/*
 * Steps through the type-and-length entries that end the MADT and the SRAT. Start *offset at the
 * first. Empty after the last, or at one that is malformed.
 */
struct bytes acpi_next_entry(struct bytes table, size_t *offset);

#define for_each_acpi_entry(entry, table, offset)                                \
	for (struct bytes(entry) = acpi_next_entry(table, offset); (entry).size; \
	     (entry) = acpi_next_entry(table, offset))

struct acpi_madt {
	uint32_t apic_ids[MAX_CPUS]; /* of enabled CPUs, each once, in the table's order */
	unsigned cpus;
	unsigned cpus_over_limit;
	uint32_t ioapics[ACPI_MAX_IOAPICS]; /* addresses */
	unsigned ioapic_count;
	unsigned nmi_pin; /* the LINT pin that carries outside NMIs */
};

void acpi_parse_madt(struct bytes table, struct acpi_madt *madt);

/* Bit 0 of `flags` says that the CPU is enabled. */
void acpi_madt_add_cpu(struct acpi_madt *madt, uint32_t apic_id, uint32_t broadcast_id,
                       uint64_t flags);
void acpi_madt_add_ioapic(struct acpi_madt *madt, uint32_t address);

struct acpi_fadt {
	uint64_t dsdt;
	struct acpi_register pm_timer, pm1a_control, pm1b_control, sleep_control, reset;
	unsigned pm_timer_bits;
	uint16_t smi_port;
	uint8_t acpi_enable; /* written to smi_port, it takes the hardware from the firmware */
	uint8_t reset_value;
};

struct acpi_fadt acpi_parse_fadt(struct bytes table);

/* Finds the SLP_TYP values for PM1a and PM1b in the _S5 package of a DSDT or SSDT. */
bool acpi_parse_s5(struct bytes table, uint8_t sleep_types[2]);

/* False unless the table names a 16550. */
bool acpi_parse_spcr(struct bytes table, struct console_spec *spec);

/* The address of the HPET's registers, or 0. */
uint64_t acpi_parse_hpet(struct bytes table);

/* Whether the DMAR table offers interrupt remapping and does not ask that x2APIC stay off. */
bool acpi_allows_x2apic(struct bytes dmar);
