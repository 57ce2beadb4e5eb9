/* Command lines that were written with Linux in mind, and the MP table of a guest with no ACPI. */
#include "lib/mp_table.h"
#include "lib/options.h"
#include "tests/unit/firmware_bytes.h"

static struct options options;
static struct error error;

Test(boot_line, linux_spellings_name_the_uart)
{
	static const struct {
		const char *line;
		struct console_spec spec;
	} cases[] = {
	        {"console=ttyS0", {CONSOLE_IO, 0x3f8, 1, 115200}},
	        {"console=ttyS1,115200", {CONSOLE_IO, 0x2f8, 1, 115200}},
	        {"console=ttyS3,9600n8r console=tty0",
	         {CONSOLE_IO, 0x2e8, 1, 9600, .flow_control = true}},
	        {"console=ttyS4,57600n8", {CONSOLE_PCI, 0x3f8, 1, 57600}},
	        {"console=uart8250,io,0x2f8,38400n8", {CONSOLE_IO, 0x2f8, 1, 38400}},
	        {"console=uart,mmio32,0xfedc9000", {CONSOLE_MMIO, 0xfedc9000, 4, 0}},
	        {"earlycon=uart8250,mmio16,0x1000,3000000n8,48000000",
	         {CONSOLE_MMIO, 0x1000, 2, 3000000}},
	        {"console=hvc0 earlyprintk=serial,ttyS1,19200,keep", {CONSOLE_IO, 0x2f8, 1, 19200}},
	        {"earlyprintk=serial,0x580", {CONSOLE_IO, 0x580, 1, 115200}},
	        {"console=com3 earlyprintk=ttyS1", {CONSOLE_IO, 0x3e8, 1, 115200}},
	        {"console=hvc0 earlyprintk=vga earlycon", {CONSOLE_AUTO, 0x3f8, 1, 115200}},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *line = cases[i].line;

		assert_eq(options_parse(&options, line, &error), true, "%s: %s", line, error.text);
		expect_eq(options.console.kind, cases[i].spec.kind, "%s", line);
		expect_eq(options.console.address, cases[i].spec.address, "%s", line);
		expect_eq(options.console.stride, cases[i].spec.stride, "%s", line);
		expect_eq(options.console.baud, cases[i].spec.baud, "%s", line);
		expect_eq(options.console.flow_control, cases[i].spec.flow_control, "%s", line);
	}
}

Test(boot_line, what_vmms_add_is_set_aside)
{
	static const char *const lines[] = {
	        "reboot=k panic=1 pci=off nomodule 8250.nr_uarts=0 i8042.noaux swiotlb=noforce",
	        "root=/dev/vda1 rw rootwait console=hvc0 virtio_mmio.device=4K@0xd0000000:5",
	        "noapic noacpi acpi=off lapic tsc=reliable no_timer_check idle=poll edd=off",
	        "BOOT_IMAGE=/vmlinuz ro quiet msr.allow_writes=on dyndbg=\"file test +p\"",
	        "/boot/pmuscope.elf -- -c sample",
	};
	char line[OPTIONS_MAX_LENGTH];

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		snprintf(line, sizeof(line), "%s samples=5", lines[i]);
		assert_eq(options_parse(&options, line, &error), true, "%s", error.text);
		expect_text(options.foreign + 1, lines[i]);
		expect_text(options.unfamiliar ?: "none", "none");
		expect_eq(options.samples, 5);
	}
	assert_eq(options_parse(&options, "fastboot vmid=\"7", &error), true, "%s", error.text);
	expect_text(options.unfamiliar, "fastboot");
}

Test(boot_line, a_slip_in_any_option_is_still_an_error)
{
	const struct option_help *option;
	char line[64];

	for (size_t i = 0; (option = options_help(i)); i++) {
		const char *name = option->name;

		for (int at = 0; name[at + 1]; at++) {
			snprintf(line, sizeof(line), "%.*sz%s=1", at, name, name + at + 1);
			expect_eq(options_parse(&options, line, &error), false, "%s", line);
			snprintf(line, sizeof(line), "%.*s%s=x", at, name, name + at + 1);
			expect_eq(options_parse(&options, line, &error), false, "%s", line);
			snprintf(line, sizeof(line), "%.*s%c%c%s", at, name, name[at + 1], name[at],
			         name + at + 2);
			if (strcmp(line, "acpi") != 0)
				expect_eq(options_parse(&options, line, &error), false, "%s", line);
		}
	}
}

Test(boot_line, a_refusal_says_what_was_meant)
{
	static const char *const cases[][2] = {
	        {"pci=off Smaple=5", "did you mean samples=?"},
	        {"--tests=nmi.self", "did you mean tests=?"},
	        {"tests:nmi.self", "did you mean tests=?"},
	        {"tests=nmi.self irq.ipi", "tests=A,B"},
	        {"console=ttyS0,9600e7", "always 8N1"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		expect_eq(options_parse(&options, cases[i][0], &error), false, "%s", cases[i][0]);
		expect_part(error.text, cases[i][1]);
	}
}

static void parse_mp_table(struct bytes table)
{
	static struct acpi_madt madt;

	mp_parse_table(table, &madt);
	expect_that(madt.cpus, <=, UINT8_MAX);
}

Test(mp_table, it_lists_the_enabled_cpus_and_io_apics)
{
	static struct table table;
	static struct acpi_madt madt;

	PUT_LITERAL(&table, 0, "PCMP");
	put(&table, 44, 4, 0x03140000); /* the boot CPU */
	put(&table, 64, 4, 0x00140100); /* a disabled one */
	put(&table, 84, 4, 0x01140600);
	put(&table, 104, 8, 0x2020204153490001); /* a bus */
	put(&table, 112, 8, 0xfec0000001110802);
	put(&table, 4, 2, table.size);
	mp_parse_table(view(&table), &madt);
	expect_eq(madt.cpus, 2);
	expect_eq(madt.apic_ids[1], 6);
	expect_eq(madt.ioapic_count, 1);
	expect_eq(madt.ioapics[0], 0xfec00000);
	for_damaged_copies(&table, parse_mp_table);
}

Test(console_spec, a_pci_card_has_its_own_offset_and_clock)
{
	static const struct {
		uint32_t id;
		enum console_kind kind;
		uint32_t offset, clock;
	} cases[] = {
	        {0x32531c00, CONSOLE_IO, 0xc0, 1843200},
	        {0xc1581415, CONSOLE_MMIO, 0x1000, 62500000},
	        {0xc1401415, CONSOLE_IO, 0, 1843200},
	        {0x035413a8, CONSOLE_MMIO, 0, 125000000},
	        {0x00021b36, CONSOLE_IO, 0, 1843200},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct console_spec spec = {cases[i].kind, 0xe000, .clock = CONSOLE_STANDARD_CLOCK};

		console_spec_fit_card(&spec, cases[i].id);
		expect_eq(spec.address, 0xe000 + cases[i].offset, "card %#x", cases[i].id);
		expect_eq(spec.clock, cases[i].clock, "card %#x", cases[i].id);
	}
}
