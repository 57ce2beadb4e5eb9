#include "lib/acpi.h"

/* A Generic Address Structure. */
enum {
	GAS_SPACE = 0,
	GAS_BIT_WIDTH = 1,
	GAS_ACCESS_SIZE = 3,
	GAS_ADDRESS = 4
};
enum {
	SPACE_MEMORY = 0,
	SPACE_IO = 1
};

static struct acpi_register generic_address(struct bytes table, size_t offset)
{
	const uint64_t space = bytes_read(table, offset + GAS_SPACE, 1);
	const uint64_t address = bytes_read(table, offset + GAS_ADDRESS, 8);

	if (space == SPACE_MEMORY || (space == SPACE_IO && address <= UINT16_MAX))
		return (struct acpi_register){.address = address,
		                              .in_memory = space == SPACE_MEMORY};
	return (struct acpi_register){0};
}

struct acpi_root acpi_parse_rsdp(struct bytes rsdp)
{
	enum {
		REVISION = 15,
		RSDT = 16,
		FIRST_SIZE = 20,
		XSDT = 24
	};

	if (!bytes_match(rsdp, 0, "RSD PTR ") ||
	    !bytes_sum_to_zero(bytes_slice(rsdp, 0, FIRST_SIZE)))
		return (struct acpi_root){0};
	if (bytes_read(rsdp, REVISION, 1) >= 2 && bytes_read(rsdp, XSDT, 8))
		return (struct acpi_root){.address = bytes_read(rsdp, XSDT, 8), .entry_size = 8};
	return (struct acpi_root){.address = bytes_read(rsdp, RSDT, 4), .entry_size = 4};
}

struct bytes acpi_next_entry(struct bytes table, size_t *offset)
{
	const size_t length = bytes_read(table, *offset + 1, 1);

	if (length < 2)
		return (struct bytes){0};
	*offset += length;
	return bytes_slice(table, *offset - length, length);
}

/* Firmware lists empty sockets as disabled or with the broadcast id, and some CPUs twice. */
void acpi_madt_add_cpu(struct acpi_madt *madt, uint32_t apic_id, uint32_t broadcast_id,
                       uint64_t flags)
{
	if (!(flags & BIT(0)) || apic_id == broadcast_id)
		return;
	for (unsigned i = 0; i < madt->cpus; i++)
		if (madt->apic_ids[i] == apic_id)
			return;
	if (madt->cpus < MAX_CPUS)
		madt->apic_ids[madt->cpus++] = apic_id;
	else
		madt->cpus_over_limit++;
}

void acpi_madt_add_ioapic(struct acpi_madt *madt, uint32_t address)
{
	if (address && madt->ioapic_count < ACPI_MAX_IOAPICS)
		madt->ioapics[madt->ioapic_count++] = address;
}

/*
 * Tables that give junk here are common, and junk can be 0 by chance. So LINT0, which is rare,
 * needs every entry to name it, with no reserved flag set.
 */
static void note_nmi_pin(uint64_t pin, uint64_t flags, bool *any_lint0, bool *any_other)
{
	if (pin == 0 && !(flags & MASK(15, 4)))
		*any_lint0 = true;
	else
		*any_other = true;
}

void acpi_parse_madt(struct bytes table, struct acpi_madt *madt)
{
	enum {
		LOCAL_APIC = 0,
		IO_APIC = 1,
		LOCAL_NMI = 4,
		X2APIC = 9,
		X2APIC_NMI = 10
	};
	size_t offset = ACPI_HEADER_SIZE + 8;
	bool any_lint0 = false;
	bool any_other = false;

	memset(madt, 0, sizeof(*madt));
	for_each_acpi_entry(entry, table, &offset) {
		switch (entry.data[0]) {
		case LOCAL_APIC:
			acpi_madt_add_cpu(madt, bytes_read(entry, 3, 1), UINT8_MAX,
			                  bytes_read(entry, 4, 4));
			break;
		case X2APIC:
			acpi_madt_add_cpu(madt, bytes_read(entry, 4, 4), UINT32_MAX,
			                  bytes_read(entry, 8, 4));
			break;
		case IO_APIC:
			acpi_madt_add_ioapic(madt, bytes_read(entry, 4, 4));
			break;
		case LOCAL_NMI:
			note_nmi_pin(bytes_read(entry, 5, 1), bytes_read(entry, 3, 2), &any_lint0,
			             &any_other);
			break;
		case X2APIC_NMI:
			note_nmi_pin(bytes_read(entry, 8, 1), bytes_read(entry, 2, 2), &any_lint0,
			             &any_other);
			break;
		default:
			break;
		}
	}
	madt->nmi_pin = any_lint0 && !any_other ? 0 : 1;
}

/* The 64-bit form of a FADT register outranks the port number. */
static struct acpi_register fadt_register(struct bytes table, size_t port, size_t extended)
{
	const struct acpi_register preferred = generic_address(table, extended);

	return preferred.address ? preferred
	                         : (struct acpi_register){.address = bytes_read(table, port, 2)};
}

struct acpi_fadt acpi_parse_fadt(struct bytes table)
{
	enum {
		DSDT = 40,
		SMI_CMD = 48,
		ACPI_ENABLE = 52,
		PM1A_CNT = 64,
		PM1B_CNT = 68,
		PM_TMR = 76,
		FLAGS = 112,
		RESET_REG = 116,
		RESET_VALUE = 128,
		X_DSDT = 140,
		X_PM1A_CNT = 172,
		X_PM1B_CNT = 184,
		X_PM_TMR = 208,
		SLEEP_CONTROL = 244,
	};
	enum {
		TMR_VAL_EXT = 1 << 8,
		RESET_REG_SUP = 1 << 10,
		HW_REDUCED = 1 << 20
	};
	const uint64_t flags = bytes_read(table, FLAGS, 4);
	struct acpi_fadt fadt = {
	        .dsdt = bytes_read(table, X_DSDT, 8) ?: bytes_read(table, DSDT, 4),
	        .pm_timer = fadt_register(table, PM_TMR, X_PM_TMR),
	        .pm_timer_bits = flags & TMR_VAL_EXT ? 32 : 24,
	        .reset_value = bytes_read(table, RESET_VALUE, 1),
	};

	if (flags & RESET_REG_SUP)
		fadt.reset = generic_address(table, RESET_REG);
	if (flags & HW_REDUCED) {
		fadt.sleep_control = generic_address(table, SLEEP_CONTROL);
		return fadt;
	}
	fadt.pm1a_control = fadt_register(table, PM1A_CNT, X_PM1A_CNT);
	fadt.pm1b_control = fadt_register(table, PM1B_CNT, X_PM1B_CNT);
	fadt.smi_port = bytes_read(table, SMI_CMD, 2);
	fadt.acpi_enable = bytes_read(table, ACPI_ENABLE, 1);
	return fadt;
}

enum aml_opcode {
	AML_ZERO = 0x00,
	AML_ONE = 0x01,
	AML_NAME = 0x08,
	AML_BYTE = 0x0a,
	AML_WORD = 0x0b,
	AML_DWORD = 0x0c,
	AML_PACKAGE = 0x12,
	AML_ROOT = '\\',
};

static bool aml_integer(struct bytes aml, size_t *offset, uint64_t *value)
{
	if (!bytes_hold(aml, *offset, 1))
		return false;
	const uint8_t opcode = aml.data[*offset];

	*offset += 1;
	*value = opcode;
	if (opcode < AML_BYTE || opcode > AML_DWORD)
		return opcode == AML_ZERO || opcode == AML_ONE;
	const size_t size = BIT(opcode - AML_BYTE);

	*value = bytes_read(aml, *offset, size);
	*offset += size;
	return *offset <= aml.size;
}

/* `offset` is at the package's length, whose top two bits count its further bytes. */
static bool s5_package(struct bytes aml, size_t offset, uint8_t sleep_types[2])
{
	uint64_t a;
	uint64_t b;

	offset += 1 + (bytes_read(aml, offset, 1) >> 6);
	const uint64_t elements = bytes_read(aml, offset, 1);

	offset++;
	if (!elements || !aml_integer(aml, &offset, &a))
		return false;
	if (elements == 1)
		b = a >> 8; /* the old form packs both into one integer */
	else if (!aml_integer(aml, &offset, &b))
		return false;
	sleep_types[0] = a & 7;
	sleep_types[1] = b & 7;
	return true;
}

bool acpi_parse_s5(struct bytes table, uint8_t sleep_types[2])
{
	for (size_t at = ACPI_HEADER_SIZE + 1; at < table.size; at++) {
		if (table.data[at] != '_' || !bytes_match(table, at, "_S5_"))
			continue;
		const size_t opcode_at = table.data[at - 1] == AML_ROOT ? at - 2 : at - 1;

		if (table.data[opcode_at] == AML_NAME &&
		    bytes_read(table, at + 4, 1) == AML_PACKAGE &&
		    s5_package(table, at + 5, sleep_types))
			return true;
	}
	return false;
}

static uint32_t spcr_stride(struct bytes table, size_t address)
{
	const uint64_t access_size = bytes_read(table, address + GAS_ACCESS_SIZE, 1);
	const uint64_t bit_width = bytes_read(table, address + GAS_BIT_WIDTH, 1);

	if (access_size == 3 || bit_width == 32)
		return 4;
	return access_size == 2 || bit_width == 16 ? 2 : 1;
}

bool acpi_parse_spcr(struct bytes table, struct console_spec *spec)
{
	enum {
		REVISION = 8,
		INTERFACE = 36,
		ADDRESS = 40,
		BAUD = 58,
		FLOW_CONTROL = 61,
		CLOCK = 76,
		PRECISE_BAUD = 80
	};
	enum {
		FULL_16550 = 0x00,
		SUBSET_16550 = 0x01,
		GENERIC_16550 = 0x12
	};
	static const uint32_t rates[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
	const uint64_t revision = bytes_read(table, REVISION, 1);
	const uint64_t interface = bytes_read(table, INTERFACE, 1);
	const uint64_t rate_code = bytes_read(table, BAUD, 1);
	const uint32_t clock = revision >= 3 ? bytes_read(table, CLOCK, 4) : 0;
	const uint32_t precise = revision >= 4 ? bytes_read(table, PRECISE_BAUD, 4) : 0;
	const uint32_t coded = rate_code < ARRAY_SIZE(rates) ? rates[rate_code] : 0;
	const struct acpi_register base = generic_address(table, ADDRESS);

	if (!base.address ||
	    (interface != FULL_16550 && interface != SUBSET_16550 && interface != GENERIC_16550))
		return false;
	*spec = (struct console_spec){
	        .kind = base.in_memory ? CONSOLE_MMIO : CONSOLE_IO,
	        .address = base.address,
	        .stride = base.in_memory ? spcr_stride(table, ADDRESS) : 1,
	        .clock = clock ?: CONSOLE_STANDARD_CLOCK,
	        .flow_control = bytes_read(table, FLOW_CONTROL, 1) & BIT(1), /* RTS/CTS */
	};
	/*
	 * A memory-mapped UART seldom has the standard clock, so firmware's divisor is the
	 * safer one.
	 */
	if (clock || !base.in_memory)
		spec->baud = precise ?: coded;
	return true;
}

uint64_t acpi_parse_hpet(struct bytes table)
{
	const struct acpi_register base = generic_address(table, ACPI_HEADER_SIZE + 4);

	return base.in_memory ? base.address : 0;
}

bool acpi_allows_x2apic(struct bytes dmar)
{
	enum {
		REMAPPING = 1 << 0,
		OPT_OUT = 1 << 1
	};

	return (bytes_read(dmar, ACPI_HEADER_SIZE + 1, 1) & (REMAPPING | OPT_OUT)) == REMAPPING;
}
