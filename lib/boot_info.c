#include "lib/boot_info.h"

#include <stdio.h>

enum multiboot2_tag {
	TAG_END = 0,
	TAG_COMMAND_LINE = 1,
	TAG_MODULE = 3,
	TAG_MEMORY_MAP = 6,
	TAG_FRAMEBUFFER = 8,
	TAG_EFI32_SYSTEM_TABLE = 11,
	TAG_EFI64_SYSTEM_TABLE = 12,
	TAG_OLD_RSDP = 14,
	TAG_NEW_RSDP = 15,
	TAG_EFI_MEMORY_MAP = 17,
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

static struct framebuffer read_framebuffer(struct bytes body)
{
	enum {
		TYPE_RGB = 1,
		TYPE_EGA_TEXT = 2,
		CHANNELS = 24
	};
	const uint64_t type = bytes_read(body, 21, 1);
	struct framebuffer mode = {
	        .kind = type == TYPE_EGA_TEXT ? FRAMEBUFFER_TEXT : FRAMEBUFFER_PIXELS,
	        .address = bytes_read(body, 0, 8),
	        .pitch = bytes_read(body, 8, 4),
	        .width = bytes_read(body, 12, 4),
	        .height = bytes_read(body, 16, 4),
	        .pixel_size = (bytes_read(body, 20, 1) + 7) / 8,
	};
	bool usable = (type == TYPE_RGB || type == TYPE_EGA_TEXT) && mode.address && mode.width &&
	              mode.height && mode.pixel_size >= 2 && mode.pixel_size <= 4 &&
	              (uint64_t)mode.width * mode.pixel_size <= mode.pitch &&
	              (uint64_t)mode.pitch * mode.height <= GIB;

	for (size_t i = 0; type == TYPE_RGB && i < ARRAY_SIZE(mode.channels); i++) {
		mode.channels[i].shift = bytes_read(body, CHANNELS + 2 * i, 1);
		mode.channels[i].bits = bytes_read(body, CHANNELS + 2 * i + 1, 1);
		usable &= mode.channels[i].shift + mode.channels[i].bits <= 32;
	}
	return usable ? mode : (struct framebuffer){0};
}

static void read_efi_map(struct ranges *memory, struct bytes body)
{
	enum {
		PHYSICAL_START = 8,
		PAGES = 24,
		ATTRIBUTE = 32,
		LEAST_SIZE = 40,
		BOOT_SERVICES_CODE = 3,
		RUNTIME_SERVICES_DATA = 6
	};
	const size_t size = bytes_read(body, 0, 4);

	for (size_t at = 8; size >= LEAST_SIZE && bytes_hold(body, at, size); at += size) {
		const uint64_t type = bytes_read(body, at, 4);
		const uint64_t start =
		        align_down(bytes_read(body, at + PHYSICAL_START, 8), 4 * KIB);
		const uint64_t length = bytes_read(body, at + PAGES, 8) * 4 * KIB;
		const bool at_runtime =
		        bytes_read(body, at + ATTRIBUTE, 8) & BIT(63); /* EFI_MEMORY_RUNTIME */

		if (at_runtime || (type >= BOOT_SERVICES_CODE && type <= RUNTIME_SERVICES_DATA))
			ranges_add(memory, (struct range){start, start + length});
	}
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
	case TAG_FRAMEBUFFER:
		info->framebuffer = read_framebuffer(body);
		break;
	case TAG_EFI_MEMORY_MAP:
		read_efi_map(&info->efi_memory, body);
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
