#include "lib/acpi.h"

#include "tests/unit/firmware_bytes.h"

#define MADT_ENTRIES (ACPI_HEADER_SIZE + 8)

static struct table table;
static struct acpi_madt madt;

static void add_local_apic(uint8_t id, uint32_t flags)
{
	const size_t at = max_u64(table.size, MADT_ENTRIES);

	put(&table, at, 2, 0x0800);
	put(&table, at + 3, 1, id);
	put(&table, at + 4, 4, flags);
}

static void add_x2apic(uint32_t id, uint32_t flags)
{
	const size_t at = max_u64(table.size, MADT_ENTRIES);

	put(&table, at, 2, 0x1009);
	put(&table, at + 4, 4, id);
	put(&table, at + 8, 8, flags);
}

static void put_address(size_t offset, bool in_memory, uint64_t address)
{
	put(&table, offset, 1, !in_memory);
	put(&table, offset + 4, 8, address);
}

Test(acpi, rsdp_prefers_the_xsdt_and_needs_its_checksum)
{
	PUT_LITERAL(&table, 0, "RSD PTR ");
	put(&table, 16, 4, 0x7ffe0000);
	put(&table, 24, 8, 0x123456000);
	put_checksum(&table, 8, 0, 20);
	expect_eq(acpi_parse_rsdp(view(&table)).address, 0x7ffe0000);
	expect_eq(acpi_parse_rsdp(view(&table)).entry_size, 4);

	put(&table, 15, 1, 2);
	expect_eq(acpi_parse_rsdp(view(&table)).address, 0);
	put_checksum(&table, 8, 0, 20);
	expect_eq(acpi_parse_rsdp(view(&table)).address, 0x123456000);
	expect_eq(acpi_parse_rsdp(view(&table)).entry_size, 8);
}

Test(acpi, madt_skips_disabled_duplicate_and_broadcast_entries)
{
	add_local_apic(0, 1);
	add_local_apic(2, 0);
	add_local_apic(3, 2); /* could be hot-plugged, but is not there */
	add_local_apic(0xff, 1);
	add_local_apic(4, 1);
	add_x2apic(4, 1);
	add_x2apic(0xffffffff, 1);
	add_x2apic(0x1ff, 1);
	acpi_parse_madt(view(&table), &madt);
	assert_eq(madt.cpus, 3);
	assert_bytes(madt.apic_ids, ((uint32_t[]){0, 4, 0x1ff}), 3 * sizeof(uint32_t));
}

Test(acpi, madt_counts_cpus_past_the_limit)
{
	for (uint32_t id = 0; id < MAX_CPUS + 5; id++)
		add_x2apic(2 * id, 1);
	acpi_parse_madt(view(&table), &madt);
	expect_eq(madt.cpus, MAX_CPUS);
	expect_eq(madt.cpus_over_limit, 5);
	expect_eq(madt.apic_ids[MAX_CPUS - 1], 2 * (MAX_CPUS - 1));
}

Test(acpi, madt_gives_ioapics_and_a_sane_nmi_pin)
{
	PUT_LITERAL(&table, MADT_ENTRIES, "\x01\x0c\0\0\0\0\xc0\xfe\0\0\0\0");
	PUT_LITERAL(&table, table.size, "\x04\x06\xff\0\0\x88");
	acpi_parse_madt(view(&table), &madt);
	expect_eq(madt.ioapic_count, 1);
	expect_eq(madt.ioapics[0], 0xfec00000);
	expect_eq(madt.nmi_pin, 1);

	table.data[table.size - 1] = 0;
	acpi_parse_madt(view(&table), &madt);
	expect_eq(madt.nmi_pin, 0);

	/* Junk for each CPU, the last of which is 0 by chance. */
	PUT_LITERAL(&table, table.size, "\x04\x06\x01\xfe\x68\xa4\x04\x06\x02\x05\0\0");
	acpi_parse_madt(view(&table), &madt);
	expect_eq(madt.nmi_pin, 1);
}

Test(acpi, madt_lists_each_enabled_cpu_once_in_order)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		bool listed[64] = {0};
		uint32_t expected[64];
		unsigned count = 0;

		table.size = 0;
		for (uint64_t entries = random_below(&seed, 100); entries; entries--) {
			const uint8_t id = random_below(&seed, 64);
			const uint32_t flags = random_below(&seed, 4);

			if (random_below(&seed, 2))
				add_local_apic(id, flags);
			else
				add_x2apic(id, flags);
			if ((flags & 1) && !listed[id]) {
				listed[id] = true;
				expected[count++] = id;
			}
		}
		acpi_parse_madt(view(&table), &madt);
		assert_eq(madt.cpus, count);
		assert_bytes(madt.apic_ids, expected, count * sizeof(uint32_t));
	}
}

static void madt_is_sane(struct bytes damaged)
{
	acpi_parse_madt(damaged, &madt);
	assert_that(madt.nmi_pin, <=, 1);
	assert_that(madt.cpus, <=, damaged.size / 5);
	for (unsigned i = 0; i < madt.cpus; i++)
		for (unsigned j = 0; j < i; j++)
			assert_that(madt.apic_ids[i], !=, madt.apic_ids[j]);
}

Test(acpi, madt_survives_damage)
{
	for (uint8_t id = 0; id < 4; id++) {
		add_local_apic(id, 1);
		add_x2apic(id + 256, 1);
	}
	for_damaged_copies(&table, madt_is_sane);
}

static void build_first_fadt(void)
{
	put(&table, 40, 4, 0x7ffe0040);
	put(&table, 48, 4, 0xb2);
	put(&table, 52, 1, 0xa0);
	put(&table, 64, 4, 0x404);
	put(&table, 76, 4, 0x408);
	put(&table, 112, 4, 0);
}

Test(acpi, fadt_of_the_first_revision_gives_ports)
{
	build_first_fadt();
	const struct acpi_fadt fadt = acpi_parse_fadt(view(&table));

	expect_eq(fadt.dsdt, 0x7ffe0040);
	expect_eq(fadt.pm_timer.address, 0x408);
	expect_eq(fadt.pm_timer_bits, 24);
	expect_eq(fadt.pm1a_control.address, 0x404);
	expect_eq(fadt.pm1b_control.address, 0);
	expect_eq(fadt.smi_port, 0xb2);
	expect_eq(fadt.acpi_enable, 0xa0);
	expect_eq(fadt.reset.address, 0);
}

Test(acpi, fadt_extended_fields_outrank_the_ports)
{
	build_first_fadt();
	put(&table, 112, 4, BIT(8) | BIT(10));
	put_address(116, false, 0xcf9);
	put(&table, 128, 1, 6);
	put(&table, 140, 8, 0x180000000);
	put_address(208, true, 0xfed80808);
	const struct acpi_fadt fadt = acpi_parse_fadt(view(&table));

	expect_eq(fadt.dsdt, 0x180000000);
	cr_expect(fadt.pm_timer.in_memory);
	expect_eq(fadt.pm_timer.address, 0xfed80808);
	expect_eq(fadt.pm_timer_bits, 32);
	expect_eq(fadt.pm1a_control.address, 0x404);
	expect_eq(fadt.reset.address, 0xcf9);
	expect_eq(fadt.reset_value, 6);
}

Test(acpi, fadt_of_reduced_hardware_has_only_a_sleep_register)
{
	build_first_fadt();
	put(&table, 112, 4, BIT(20));
	put_address(244, true, 0xfea00200);
	expect_eq(acpi_parse_fadt(view(&table)).sleep_control.address, 0xfea00200);
	expect_eq(acpi_parse_fadt(view(&table)).pm1a_control.address, 0);
}

static void fadt_ports_fit(struct bytes damaged)
{
	const struct acpi_fadt fadt = acpi_parse_fadt(damaged);
	const struct acpi_register all[] = {fadt.pm_timer, fadt.pm1a_control, fadt.pm1b_control,
	                                    fadt.sleep_control, fadt.reset};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		cr_assert(all[i].in_memory || all[i].address <= UINT16_MAX);
}

Test(acpi, fadt_survives_damage)
{
	build_first_fadt();
	put_address(172, false, 0x404);
	put_address(208, false, 0x408);
	put_address(244, false, 0x500);
	for_damaged_copies(&table, fadt_ports_fit);
}

#define EXPECT_S5(aml, a, b)                                         \
	do {                                                         \
		uint8_t types[2];                                    \
		table.size = 0;                                      \
		PUT_LITERAL(&table, ACPI_HEADER_SIZE, aml);          \
		cr_assert(acpi_parse_s5(view(&table), types), #aml); \
		expect_eq(types[0], a, #aml);                        \
		expect_eq(types[1], b, #aml);                        \
	} while (0)

static void sleep_types_fit(struct bytes damaged)
{
	uint8_t types[2];

	cr_assert(!acpi_parse_s5(damaged, types) || (types[0] < 8 && types[1] < 8));
}

Test(acpi, s5_is_found_in_each_encoding)
{
	EXPECT_S5("\x08_S5_\x12\x06\x04\0\0\0\0", 0, 0);
	EXPECT_S5("\x08\\_S5_\x12\x07\x04\x0a\x07\x01\0\0", 7, 1);
	EXPECT_S5("\x08_S5_\x12\x48\0\x02\x0b\x05\0\x0a\x06", 5, 6);
	EXPECT_S5("\x08_S5_\x12\x07\x01\x0c\x05\x03\0\0", 5, 3);
	/* A use of the name comes before its definition. */
	EXPECT_S5("\x70_S5_\x12\x04\x02\x01\x01\x08_S5_\x12\x06\x02\x0a\x05\x0a\x05", 5, 5);
	for_damaged_copies(&table, sleep_types_fit);
}

Test(acpi, s5_that_is_cut_short_is_not_used)
{
	uint8_t types[2];

	PUT_LITERAL(&table, ACPI_HEADER_SIZE, "\x08_S5_\x12\x06\x02\x0a\x05\x0a");
	cr_expect_not(acpi_parse_s5(view(&table), types));
}

static void console_is_usable(struct bytes damaged)
{
	struct console_spec spec;

	if (!acpi_parse_spcr(damaged, &spec))
		return;
	cr_assert(spec.address);
	cr_assert(spec.clock);
	cr_assert(spec.stride == 1 || spec.stride == 2 || spec.stride == 4);
	cr_assert(spec.kind == CONSOLE_MMIO || spec.address <= UINT16_MAX);
}

Test(acpi, spcr_gives_place_stride_and_rate)
{
	struct console_spec spec;

	put(&table, 8, 1, 2);
	put_address(40, false, 0x2f8);
	put(&table, 58, 1, 6);
	put(&table, 76, 8, 0);
	cr_assert(acpi_parse_spcr(view(&table), &spec));
	expect_eq(spec.kind, CONSOLE_IO);
	expect_eq(spec.address, 0x2f8);
	expect_eq(spec.baud, 57600);

	put_address(40, true, 0xfedc9000);
	put(&table, 43, 1, 3);
	cr_assert(acpi_parse_spcr(view(&table), &spec));
	expect_eq(spec.kind, CONSOLE_MMIO);
	expect_eq(spec.stride, 4);
	expect_eq(spec.baud, 0, "with an unknown clock, firmware's divisor stays");

	put(&table, 8, 1, 4);
	put(&table, 76, 4, 48000000);
	put(&table, 80, 4, 1500000);
	cr_assert(acpi_parse_spcr(view(&table), &spec));
	expect_eq(spec.clock, 48000000);
	expect_eq(spec.baud, 1500000);
	for_damaged_copies(&table, console_is_usable);

	put(&table, 36, 1, 3); /* an Arm PL011 */
	cr_expect_not(acpi_parse_spcr(view(&table), &spec));
}

Test(acpi, hpet_must_be_in_memory)
{
	put_address(40, true, 0xfed00000);
	expect_eq(acpi_parse_hpet(view(&table)), 0xfed00000);
	put_address(40, false, 0x40);
	expect_eq(acpi_parse_hpet(view(&table)), 0);
}

Test(acpi, dmar_can_opt_out_of_x2apic)
{
	cr_expect_not(acpi_allows_x2apic(view(&table)));
	put(&table, 37, 1, 1);
	cr_expect(acpi_allows_x2apic(view(&table)));
	put(&table, 37, 1, 3);
	cr_expect_not(acpi_allows_x2apic(view(&table)));
}
