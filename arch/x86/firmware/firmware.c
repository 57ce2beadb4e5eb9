#include "arch/x86/firmware/firmware.h"

#include "arch/x86/memory/pages.h"
#include "lib/mp_table.h"

#define MAX_TABLES 256
#define MAX_TABLE_SIZE (16 * MIB)
#define BDA_EBDA_SEGMENT 0x40e
#define BIOS_ROM 0xf0000
#define BIOS_ROM_SIZE 0x10000

struct acpi_fadt firmware_fadt;
struct acpi_madt firmware_madt;
struct smbios_names firmware_names;

static struct bytes tables[MAX_TABLES];
static size_t table_count;

/* Checksums go unchecked: boards ship with wrong ones, and every OS boots on them. */
static struct bytes map_table(uint64_t address)
{
	const uint64_t length = bytes_read(map_firmware(address, ACPI_HEADER_SIZE), 4, 4);

	if (length < ACPI_HEADER_SIZE || length > MAX_TABLE_SIZE)
		return (struct bytes){0};
	return map_firmware(address, length);
}

static void add_table(uint64_t address)
{
	if (table_count < MAX_TABLES)
		tables[table_count++] = map_table(address);
}

struct bytes acpi_nth_table(const char *signature, unsigned n)
{
	for (size_t i = 0; i < table_count; i++) {
		if (!bytes_match(tables[i], 0, signature))
			continue;
		if (n == 0)
			return tables[i];
		n--;
	}
	return (struct bytes){0};
}

struct bytes acpi_table(const char *signature)
{
	return acpi_nth_table(signature, 0);
}

static void read_acpi(struct bytes rsdp)
{
	const struct acpi_root root = acpi_parse_rsdp(rsdp);
	const struct bytes list = map_table(root.address);

	for (size_t at = ACPI_HEADER_SIZE; bytes_hold(list, at, root.entry_size);
	     at += root.entry_size)
		add_table(bytes_read(list, at, root.entry_size));
	firmware_fadt = acpi_parse_fadt(acpi_table("FACP"));
	add_table(firmware_fadt.dsdt);
	acpi_parse_madt(acpi_table("APIC"), &firmware_madt);
}

static struct smbios_table find_smbios_by_efi(uint64_t system_table)
{
	enum {
		ENTRY_COUNT = 104,
		ENTRIES = 112,
		SYSTEM_TABLE_SIZE = 120,
		ENTRY_SIZE = 24
	};
	/* The first halves of the GUIDs for the 32-bit and the 64-bit entry point. */
	static const uint64_t guids[] = {0x11d32d88eb9d2d31, 0x4a2c9794f2fd1544};
	const struct bytes system = map_firmware(system_table, SYSTEM_TABLE_SIZE);
	const struct bytes entries =
	        map_firmware(bytes_read(system, ENTRIES, 8),
	                     min_u64(bytes_read(system, ENTRY_COUNT, 8), 256) * ENTRY_SIZE);
	struct smbios_table found = {0};

	for (size_t at = 0; at < entries.size && !found.size; at += ENTRY_SIZE) {
		const uint64_t guid = bytes_read(entries, at, 8);

		if (guid == guids[0] || guid == guids[1])
			found = smbios_parse_entry(
			        map_firmware(bytes_read(entries, at + 16, 8), SMBIOS_ENTRY_SIZE));
	}
	return found;
}

static struct smbios_table find_smbios_in_rom(void)
{
	const struct bytes rom = map_firmware(BIOS_ROM, BIOS_ROM_SIZE);
	struct smbios_table found = {0};

	for (size_t at = 0; at < rom.size && !found.size; at += 16)
		if (rom.data[at] == '_')
			found = smbios_parse_entry(bytes_slice(rom, at, SMBIOS_ENTRY_SIZE));
	return found;
}

/* The pointer is in the first KiB of the EBDA, in the last of base memory or in the BIOS ROM. */
static void read_mp_table(void)
{
	const uint64_t ebda = bytes_read(map_firmware(BDA_EBDA_SEGMENT, 2), 0, 2) << 4;
	const struct bytes places[] = {map_firmware(ebda, KIB), map_firmware(639 * KIB, KIB),
	                               map_firmware(BIOS_ROM, BIOS_ROM_SIZE)};
	uint32_t address = 0;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		for (size_t at = 0; at < places[i].size && !address; at += MP_POINTER_SIZE)
			address = mp_parse_pointer(bytes_slice(places[i], at, MP_POINTER_SIZE));
	mp_parse_table(map_firmware(address, MP_TABLE_MAX_SIZE), &firmware_madt);
}

void firmware_init(const struct boot_info *boot)
{
	const struct smbios_table smbios = boot->path == BOOT_UEFI
	                                           ? find_smbios_by_efi(boot->efi_system_table)
	                                           : find_smbios_in_rom();

	firmware_names =
	        smbios_parse_names(map_firmware(smbios.address, min_u64(smbios.size, MIB)));
	read_acpi((struct bytes){boot->rsdp, sizeof(boot->rsdp)});
	if (!firmware_madt.cpus)
		read_mp_table();
}
