#include "lib/smbios.h"

#include <stdio.h>

enum {
	TYPE_FIRMWARE = 0,
	TYPE_SYSTEM = 1,
	TYPE_END = 127
};

struct smbios_table smbios_parse_entry(struct bytes entry)
{
	if (bytes_match(entry, 0, "_SM3_") &&
	    bytes_sum_to_zero(bytes_slice(entry, 0, bytes_read(entry, 6, 1))))
		return (struct smbios_table){bytes_read(entry, 16, 8), bytes_read(entry, 12, 4)};
	if (bytes_match(entry, 0, "_SM_") && bytes_match(entry, 16, "_DMI_") &&
	    bytes_sum_to_zero(bytes_slice(entry, 16, 15)))
		return (struct smbios_table){bytes_read(entry, 24, 4), bytes_read(entry, 22, 2)};
	return (struct smbios_table){0};
}

/* A structure is a formatted part, then strings, then an empty string. */
static struct bytes structure_at(struct bytes table, size_t offset)
{
	const size_t formatted = bytes_read(table, offset + 1, 1);

	for (size_t end = offset + formatted; formatted >= 4 && bytes_hold(table, end, 2); end++)
		if (!bytes_read(table, end, 2))
			return bytes_slice(table, offset, end + 2 - offset);
	return (struct bytes){0};
}

/* The byte at `field` numbers a string, from 1. */
static void copy_string(struct bytes structure, size_t field, char *text, size_t size)
{
	const size_t formatted = structure.data[1];
	const char *string = (const char *)structure.data + formatted;
	unsigned number = field < formatted ? structure.data[field] : 0;

	for (; number > 1 && *string; number--)
		string += strlen(string) + 1;
	if (number == 1)
		snprintf(text, size, "%s", string);
}

#define COPY_STRING(structure, field, text) copy_string(structure, field, text, sizeof(text))

struct smbios_names smbios_parse_names(struct bytes table)
{
	struct smbios_names names = {0};

	for (size_t offset = 0;;) {
		const struct bytes structure = structure_at(table, offset);

		if (!structure.size || structure.data[0] == TYPE_END)
			return names;
		offset += structure.size;
		if (structure.data[0] == TYPE_FIRMWARE) {
			COPY_STRING(structure, 4, names.firmware_vendor);
			COPY_STRING(structure, 5, names.firmware_version);
			COPY_STRING(structure, 8, names.firmware_date);
		} else if (structure.data[0] == TYPE_SYSTEM) {
			COPY_STRING(structure, 4, names.system_vendor);
			COPY_STRING(structure, 5, names.system_product);
		}
	}
}
