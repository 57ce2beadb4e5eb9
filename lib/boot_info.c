#include "lib/boot_info.h"

#include <stdio.h>

enum multiboot2_tag {
	TAG_END = 0,
	TAG_COMMAND_LINE = 1,
	TAG_MODULE = 3,
	TAG_MEMORY_MAP = 6,
	TAG_EFI32_SYSTEM_TABLE = 11,
	TAG_EFI64_SYSTEM_TABLE = 12,
	TAG_OLD_RSDP = 14,
	TAG_NEW_RSDP = 15,
};

#define TAG_HEADER_SIZE 8

static void apply_entries(struct ranges *ram, struct bytes map, size_t entry_size, bool usable)
{
	enum {
		ADDRESS = 0,
		SIZE = 8,
		TYPE = 16,
		LEAST_ENTRY_SIZE = 20,
		TYPE_RAM = 1
	};

	for (size_t at = 0; entry_size >= LEAST_ENTRY_SIZE && bytes_hold(map, at, entry_size);
	     at += entry_size) {
		const uint64_t start = bytes_read(map, at + ADDRESS, 8);
		const uint64_t size = min_u64(bytes_read(map, at + SIZE, 8), UINT64_MAX - start);

		if ((bytes_read(map, at + TYPE, 4) == TYPE_RAM) != usable)
			continue;
		if (usable)
			ranges_add(ram, (struct range){start, start + size});
		else
			ranges_remove(ram, (struct range){start, start + size});
	}
}

void boot_info_read_memory_map(struct boot_info *info, struct bytes map, size_t entry_size)
{
	apply_entries(&info->ram, map, entry_size, true);
	apply_entries(&info->ram, map, entry_size, false);
}

static void read_tag(struct boot_info *info, uint32_t type, struct bytes body)
{
	switch (type) {
	case TAG_COMMAND_LINE:
		snprintf(info->command_line, sizeof(info->command_line), "%.*s",
		         (int)strnlen((const char *)body.data, body.size), (const char *)body.data);
		break;
	case TAG_MODULE:
		if (!info->module.end && bytes_read(body, 0, 4) < bytes_read(body, 4, 4))
			info->module =
			        (struct range){bytes_read(body, 0, 4), bytes_read(body, 4, 4)};
		break;
	case TAG_MEMORY_MAP:
		boot_info_read_memory_map(info, bytes_slice(body, 8, body.size - 8),
		                          bytes_read(body, 0, 4));
		break;
	case TAG_EFI64_SYSTEM_TABLE:
		info->efi_system_table = bytes_read(body, 0, 8);
		info->path = BOOT_UEFI;
		break;
	case TAG_EFI32_SYSTEM_TABLE:
		info->path = BOOT_UEFI;
		break;
	case TAG_OLD_RSDP:
	case TAG_NEW_RSDP:
		if (type == TAG_NEW_RSDP || !info->rsdp[0])
			memcpy(info->rsdp, body.data, min_u64(body.size, sizeof(info->rsdp)));
		break;
	default:
		break;
	}
}

void boot_info_from_multiboot2(struct boot_info *info, struct bytes structure)
{
	info->path = BOOT_BIOS;
	for (size_t at = 8;;) {
		const uint32_t type = bytes_read(structure, at, 4);
		const size_t size = bytes_read(structure, at + 4, 4);

		if (type == TAG_END || size < TAG_HEADER_SIZE || !bytes_hold(structure, at, size))
			return;
		const struct bytes body =
		        bytes_slice(structure, at + TAG_HEADER_SIZE, size - TAG_HEADER_SIZE);

		if (body.size)
			read_tag(info, type, body);
		at += align_up(size, 8);
	}
}
