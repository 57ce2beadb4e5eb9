#include "arch/x86/board/power.h"

#include "arch/x86/clock/wait.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/device_register.h"

#define PM1_SCI_ENABLED BIT(0)        /* SCI_EN of PM1_CNT */
#define PM1_SLEEP_TYPE MASK(12, 10)   /* SLP_TYPx */
#define PM1_SLEEP BIT(13)             /* SLP_EN */
#define REDUCED_SLEEP_TYPE MASK(4, 2) /* SLP_TYPx of SLEEP_CONTROL_REG */
#define REDUCED_SLEEP BIT(5)          /* SLP_EN */

#define PORT_RESET_CONTROL 0xcf9 /* RST_CNT */
#define RESET_HARD 0x06          /* RST_CPU, SYS_RST */
#define PORT_KEYBOARD_COMMAND 0x64
#define KEYBOARD_PULSE_RESET 0xfe
#define RESET_WAIT (100 * MILLISECOND)

static bool find_s5(uint8_t sleep_types[2])
{
	struct bytes table = acpi_table("DSDT");

	for (unsigned n = 0; !acpi_parse_s5(table, sleep_types); n++) {
		table = acpi_nth_table("SSDT", n);
		if (!table.size)
			return false;
	}
	return true;
}

bool power_acpi_mode(bool *on)
{
	const struct device_register control = device_register_map(firmware_fadt.pm1a_control, 2);

	if (!device_register_exists(control))
		return false;
	*on = device_read(control, 0, 2) & PM1_SCI_ENABLED;
	return true;
}

/* In legacy mode the firmware owns the sleep registers. */
static void enter_acpi_mode(struct device_register control)
{
	if (!firmware_fadt.smi_port || !firmware_fadt.acpi_enable ||
	    (device_read(control, 0, 2) & PM1_SCI_ENABLED))
		return;
	outb(firmware_fadt.smi_port, firmware_fadt.acpi_enable);
	(void)WAIT_UNTIL(device_read(control, 0, 2) & PM1_SCI_ENABLED, SECOND);
}

static void sleep_by_pm1(struct acpi_register where, uint8_t sleep_type)
{
	const struct device_register control = device_register_map(where, 2);

	if (!device_register_exists(control))
		return;
	enter_acpi_mode(control);
	const uint32_t value = (device_read(control, 0, 2) & ~(PM1_SLEEP_TYPE | PM1_SLEEP)) |
	                       FIELD_PUT(PM1_SLEEP_TYPE, sleep_type);

	/* Some chipsets need the type before the enable bit. */
	device_write(control, 0, 2, value);
	device_write(control, 0, 2, value | PM1_SLEEP);
}

static void write_byte(struct acpi_register where, uint8_t value)
{
	const struct device_register target = device_register_map(where, 1);

	if (device_register_exists(target))
		device_write(target, 0, 1, value);
}

void power_off(void)
{
	uint8_t sleep_types[2];

	if (!find_s5(sleep_types))
		return;
	sleep_by_pm1(firmware_fadt.pm1a_control, sleep_types[0]);
	sleep_by_pm1(firmware_fadt.pm1b_control, sleep_types[1]);
	write_byte(firmware_fadt.sleep_control,
	           FIELD_PUT(REDUCED_SLEEP_TYPE, sleep_types[0]) | REDUCED_SLEEP);
}

void power_reboot(void)
{
	static const uint8_t empty_idt[10];

	write_byte(firmware_fadt.reset, firmware_fadt.reset_value);
	delay(RESET_WAIT);
	outb(PORT_RESET_CONTROL, RESET_HARD);
	delay(RESET_WAIT);
	outb(PORT_KEYBOARD_COMMAND, KEYBOARD_PULSE_RESET);
	delay(RESET_WAIT);
	asm volatile("lidt %0; ud2" : : "m"(empty_idt)); /* a triple fault */
}
