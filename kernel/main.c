/* The boot order. */
#include "kernel/main.h"

#include <inttypes.h>

#include "arch/x86/board/chipset.h"
#include "arch/x86/board/power.h"
#include "arch/x86/clock/wait.h"
#include "arch/x86/console/console.h"
#include "arch/x86/console/screen.h"
#include "arch/x86/cpu/machine_check.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/apic_timer.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/smp.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/conditions.h"
#include "kernel/cpuid_report.h"
#include "kernel/display.h"
#include "kernel/fault_text.h"
#include "kernel/header.h"
#include "kernel/option_effects.h"
#include "kernel/report.h"
#include "kernel/runner.h"
#include "kernel/save.h"
#include "nmi/nmi.h"
#include "pmu/uncore/uncore.h"

/* How long a panic waits for the other CPUs that a machine check has reached. */
#define OTHER_CPUS_BANKS MILLISECOND

struct options options;
struct bytes boot_module;

static const char *command_line;
static bool log_is_open;

/* A summary that only the screen has must stay there. */
static enum end_action end_action(void)
{
	const bool screen_alone =
	        screen_rows && options.console.kind == CONSOLE_AUTO && !console_answered();

	return screen_alone && !options_has(&options, "end") ? END_HALT : options.end;
}

_Noreturn static void finish(void)
{
	interrupts_off();
	console_drain();
	if (end_action() == END_POWEROFF)
		power_off();
	if (end_action() == END_REBOOT)
		power_reboot();
	halt_forever();
}

static void open_log(void)
{
	console_set_pace(options.pace);
	report_run_begins(command_line);
	log_is_open = true;
}

/* The first bank goes into the panic's own text too, since that is what the screen shows. */
static void report_banks(struct error *text)
{
	for (unsigned i = 0; machine_check_bank(i); i++) {
		const struct machine_check_bank *bank = machine_check_bank(i);
		struct error line;

		refuse(&line,
		       "; CPU %u bank %u: STATUS 0x%" PRIx64 " ADDR 0x%" PRIx64 " MISC 0x%" PRIx64,
		       bank->cpu, bank->number, bank->status, bank->address, bank->misc);
		report_note("warning", "machine check%s", line.text);
		if (i == 0)
			strlcat(text->text, line.text, sizeof(text->text));
	}
}

_Noreturn static void panic(struct error text)
{
	static bool panicking;

	if (__atomic_exchange_n(&panicking, true, __ATOMIC_ACQUIRE))
		halt_forever();
	if (!log_is_open) {
		console_open_port(&options.console);
		open_log();
	}
	delay(OTHER_CPUS_BANKS);
	report_banks(&text);
	report_text("panic", text.text);
	if (options.save)
		display_footnote(false,
		                 "The log is not saved: firmware is not called after a fault.");
	finish();
}

static void panic_on_fault(const struct fault *fault)
{
	if (fault->kind == FAULT_EXCEPTION && fault->vector == VECTOR_MACHINE_CHECK)
		machine_check_collect();
	panic(fault_describe(fault));
}

/* If the machine hangs, the last of these says where. */
static void step(const char *name)
{
	if (log_is_open)
		report_text("step", name);
	display_step(name);
}

static void warn_not_started(unsigned cpu, uint32_t apic_id, const char *why)
{
	report_note("warning", "CPU %u (APIC id %" PRIu32 ") did not start: %s", cpu, apic_id, why);
}

static void warn_probe_fault(const struct fault *fault)
{
	report_note("warning", "while probing for PMUs: %s", fault_describe(fault).text);
}

static void start_machine(void)
{
	step("the interrupt controllers");
	chipset_mask_interrupts();
	if (!apic_choose_mode(options.apic))
		panic((struct error){"the CPU has no local APIC"});
	apic_init();
	apic_timer_calibrate();
	cpu_call_init();
	step(options.smp ? "the other CPUs (smp=off leaves them out)" : "no other CPUs");
	smp_start(options.smp, warn_not_started);
	if (!acpi_table("APIC").size)
		report_note(
		        "warning",
		        "no ACPI table lists the CPUs, so some may stay off; the MP table lists %u",
		        firmware_madt.cpus);
	if (firmware_madt.cpus_over_limit)
		report_note("warning", "%u CPUs past the limit of %d stay off",
		            firmware_madt.cpus_over_limit, MAX_CPUS);
	watchdog_start();
	interrupts_on();
}

static void find_pmus(void)
{
	step("the PMUs");
	pmu_probe_all(warn_probe_fault);
	if (options.cpus == CPUS_LIST)
		uncore_park_others(&options.cpu_list);
}

/* Some firmware's runtime services go on using memory that they gave up at boot. */
static void keep_off_efi_memory(struct boot_info *boot)
{
	for (size_t i = 0; i < boot->efi_memory.count; i++)
		ranges_remove(&boot->ram,
		              (struct range){max_u64(boot->efi_memory.items[i].start, MIB),
		                             boot->efi_memory.items[i].end});
}

static void start_reporting(const struct boot_info *boot)
{
	screen_open(&boot->framebuffer);
	step("the firmware's tables");
	firmware_init(boot);
	step("the serial port");
	const bool console_found = console_open(&options.console);
	const char *why_no_save = options.save ? save_prepare(boot) : NULL;

	open_log();
	if (!console_found)
		report_note("warning", "the UART that console= names does not answer; this is %s",
		            console_name());
	if (why_no_save)
		report_no_effect("save", why_no_save);
}

void kernel_main(struct boot_info *boot)
{
	struct error error;
	bool accepted = options_parse(&options, boot->command_line, &error);

	command_line = boot->command_line;
	trap_set_panic(panic_on_fault);
	idt_init();
	nmi_init();
	cpu_init(0);
	if (options.save)
		keep_off_efi_memory(boot);
	pages_init(boot);
	boot_module = map_firmware(boot->module.start, boot->module.end - boot->module.start);
	start_reporting(boot);
	step("the clock");
	tsc_calibrate();

	if (accepted) {
		start_machine();
		/* A bit of msr= can change what CPUID enumerates. */
		step("the MSRs that options set");
		accepted = conditions_apply(&error);
		find_pmus();
		step("the description of the machine");
		header_report(boot);
		cpuid_report();
		option_effects_report_early();
		accepted = accepted && runner_plan(&error);
	}
	if (accepted)
		runner_run();
	else
		report_text("error", error.text);
	conditions_restore();
	runner_report_end();
	/* A refusal is not worth a write to flash, nor the place of the last log. */
	if (accepted)
		save_finish();
	finish();
}
