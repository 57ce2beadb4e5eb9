#include "lib/smbios.h"

#include "tests/unit/firmware_bytes.h"

static struct table table;

static void entry_is_read_in_bounds(struct bytes damaged)
{
	cr_assert(!smbios_parse_entry(damaged).size || bytes_match(damaged, 0, "_SM"));
}

Test(smbios, both_entry_points_need_their_checksum)
{
	PUT_LITERAL(&table, 0, "_SM3_\0\x18");
	put(&table, 12, 4, 0x900);
	put(&table, 16, 8, 0x17f000000);
	expect_eq(smbios_parse_entry(view(&table)).size, 0);
	put_checksum(&table, 5, 0, 0x18);
	expect_eq(smbios_parse_entry(view(&table)).address, 0x17f000000);
	expect_eq(smbios_parse_entry(view(&table)).size, 0x900);
	for_damaged_copies(&table, entry_is_read_in_bounds);

	PUT_LITERAL(&table, 0, "_SM_");
	PUT_LITERAL(&table, 16, "_DMI_");
	put(&table, 22, 2, 0x1a0);
	put(&table, 24, 7, 0xf5a00);
	put_checksum(&table, 21, 16, 15);
	expect_eq(smbios_parse_entry(view(&table)).address, 0xf5a00);
	expect_eq(smbios_parse_entry(view(&table)).size, 0x1a0);
}

static void names_come_from_the_table(struct bytes damaged)
{
	const struct smbios_names names = smbios_parse_names(damaged);
	const char *const all[] = {names.firmware_vendor, names.firmware_version,
	                           names.firmware_date, names.system_vendor, names.system_product};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		cr_assert(memmem(damaged.data, damaged.size, all[i], strlen(all[i])));
}

Test(smbios, names_are_found_by_string_number)
{
	PUT_LITERAL(&table, 0,
	            "\0\x09\0\0\x02\x01\0\0\x03"
	            "1.4\0Maker\0"
	            "01/02/2024\0\0");
	PUT_LITERAL(&table, table.size, "\x20\x04\0\0\0\0");
	PUT_LITERAL(&table, table.size, "\x01\x06\0\0\x07\x01Server 9\0\0");
	PUT_LITERAL(&table, table.size, "\x7f\x04\0\0\0\0");
	const struct smbios_names names = smbios_parse_names(view(&table));

	expect_text(names.firmware_vendor, "Maker");
	expect_text(names.firmware_version, "1.4");
	expect_text(names.firmware_date, "01/02/2024");
	expect_text(names.system_vendor, "", "its string does not exist");
	expect_text(names.system_product, "Server 9");
	for_damaged_copies(&table, names_come_from_the_table);
}
