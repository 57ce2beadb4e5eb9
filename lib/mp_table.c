#include "lib/mp_table.h"

uint32_t mp_parse_pointer(struct bytes pointer)
{
	if (!bytes_match(pointer, 0, "_MP_") ||
	    !bytes_sum_to_zero(bytes_slice(pointer, 0, MP_POINTER_SIZE)))
		return 0;
	return bytes_read(pointer, 4, 4);
}

void mp_parse_table(struct bytes table, struct acpi_madt *madt)
{
	enum {
		HEADER_SIZE = 44,
		PROCESSOR = 0,
		IO_APIC = 2,
		PROCESSOR_SIZE = 20,
		OTHER_SIZE = 8
	};
	const struct bytes base = bytes_slice(table, 0, bytes_read(table, 4, 2));

	if (!bytes_match(base, 0, "PCMP"))
		return;
	for (size_t at = HEADER_SIZE; bytes_hold(base, at, OTHER_SIZE);) {
		const uint8_t *entry = base.data + at;

		if (entry[0] == PROCESSOR)
			acpi_madt_add_cpu(madt, entry[1], UINT8_MAX, entry[3]);
		else if (entry[0] == IO_APIC && (entry[3] & BIT(0)))
			acpi_madt_add_ioapic(madt, bytes_read(base, at + 4, 4));
		at += entry[0] == PROCESSOR ? PROCESSOR_SIZE : OTHER_SIZE;
	}
}
