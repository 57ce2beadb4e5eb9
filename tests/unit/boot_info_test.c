#include "lib/boot_info.h"

#include "tests/unit/firmware_bytes.h"

static struct table table = {.size = 8};
static struct boot_info info;

static void add_tag(uint32_t type, const void *body, size_t size)
{
	const size_t at = align_up(table.size, 8);

	put(&table, at, 4, type);
	put(&table, at + 4, 4, size + 8);
	put_bytes(&table, at + 8, body, size);
}

static void add_usual_tags(void)
{
	/* The entry size, then unsorted entries, with a reserved one inside RAM. */
	static const uint64_t map[] = {24, MIB, 63 * MIB, 1, 8 * MIB, MIB, 4, 0, 0x9fc00, 1};
	static const uint64_t system_table = 0x7f9ee018;
	/* 3840 by 2160 above 4 GiB, with 10 bits for each colour. */
	static const uint32_t framebuffer[] = {0,    0x40,  15360,      3840,
	                                       2160, 0x120, 0x0a0a0a14, 0x0a00};
	/* The entry size; then free memory, boot services' data and runtime MMIO. */
	static const uint64_t efi_map[] = {40, 7,   MIB, 0,  256,     0, 4, 2 * MIB,
	                                   0,  256, 0,   11, 8 * GIB, 0, 1, BIT(63)};

	add_tag(1, "tests=nmi.*", sizeof("tests=nmi.*"));
	add_tag(6, map, sizeof(map));
	add_tag(15, "RSD PTR new", 11);
	add_tag(14, "RSD PTR old", 11);
	add_tag(8, framebuffer, sizeof(framebuffer));
	add_tag(17, efi_map, sizeof(efi_map));
	add_tag(99, "?", 1);
	add_tag(12, &system_table, sizeof(system_table));
}

Test(boot_info, multiboot2_tags_are_copied)
{
	const struct range ram[] = {{0, 0x9fc00}, {MIB, 8 * MIB}, {9 * MIB, 64 * MIB}};

	add_usual_tags();
	boot_info_from_multiboot2(&info, view(&table));
	expect_text(info.command_line, "tests=nmi.*");
	expect_text((char *)info.rsdp, "RSD PTR new");
	expect_eq(info.path, BOOT_UEFI);
	expect_eq(info.efi_system_table, 0x7f9ee018);
	expect_eq(info.framebuffer.kind, FRAMEBUFFER_PIXELS);
	expect_eq(info.framebuffer.address, 256 * GIB);
	expect_eq(info.framebuffer.channels[0].shift, 20);
	expect_eq(info.efi_memory.items[0].start, 2 * MIB);
	expect_eq(ranges_total(&info.efi_memory), MIB + 4 * KIB);
	assert_eq(info.ram.count, ARRAY_SIZE(ram));
	assert_bytes(info.ram.items, ram, sizeof(ram));
}

Test(boot_info, too_long_a_command_line_is_refused_by_the_options)
{
	static struct options options;
	static char blanks[3 * OPTIONS_MAX_LINE];
	struct error error;

	add_tag(1, memset(blanks, ' ', sizeof(blanks)), sizeof(blanks));
	boot_info_from_multiboot2(&info, view(&table));
	expect_eq(info.path, BOOT_BIOS);
	cr_expect_not(options_parse(&options, info.command_line, &error));
}

static void ram_is_sorted(struct bytes damaged)
{
	info = (struct boot_info){0};
	boot_info_from_multiboot2(&info, damaged);
	assert_that((uint64_t)info.framebuffer.width * info.framebuffer.pixel_size, <=,
	            info.framebuffer.pitch);
	for (size_t i = 0; i < info.ram.count; i++) {
		assert_that(info.ram.items[i].start, <, info.ram.items[i].end);
		cr_assert(!i || info.ram.items[i - 1].end < info.ram.items[i].start);
	}
}

Test(boot_info, multiboot2_survives_damage)
{
	add_usual_tags();
	for_damaged_copies(&table, ram_is_sorted);
}
