/* Turns the loader's structure, multiboot2 or PVH, into a struct boot_info. */
#include "boot/boot.h"

#include "arch/x86/memory/pages.h"
#include "kernel/main.h"

#define PVH_MAGIC 0x336ec578

struct pvh_start_info {
	uint32_t magic, version, flags, module_count;
	uint64_t modules, command_line, rsdp, memory_map;
	uint32_t memory_map_entries;
};

struct pvh_module {
	uint64_t address, size;
};

#define PVH_MAP_ENTRY_SIZE 24

static void read_pvh(struct boot_info *info, const struct pvh_start_info *start)
{
	const struct bytes map = {ram_pointer(start->memory_map),
	                          start->memory_map_entries * PVH_MAP_ENTRY_SIZE};

	info->path = BOOT_DIRECT;
	if (start->command_line)
		strlcpy(info->command_line, ram_pointer(start->command_line),
		        sizeof(info->command_line));
	if (start->module_count) {
		const struct pvh_module *module = ram_pointer(start->modules);

		info->module = (struct range){module->address, module->address + module->size};
	}
	if (start->rsdp)
		memcpy(info->rsdp, ram_pointer(start->rsdp), sizeof(info->rsdp));
	if (start->version >= 1)
		boot_info_read_memory_map(info, map, PVH_MAP_ENTRY_SIZE);
}

void boot_main(uint32_t structure, uint32_t load_address)
{
	static struct boot_info info;
	const void *start = ram_pointer(structure);
	const uint32_t first_word = *(const uint32_t *)start; /* multiboot2 has its size here */

	/* EAX cannot tell the two apart: qboot leaves a multiboot magic number there for PVH. */
	if (first_word == PVH_MAGIC)
		read_pvh(&info, start);
	else
		boot_info_from_multiboot2(&info, (struct bytes){start, first_word});
	info.load_address = load_address;
	kernel_main(&info);
}
