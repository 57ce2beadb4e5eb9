/* The boot order. */
#include "kernel/main.h"

#include <inttypes.h>

#include "arch/x86/board/chipset.h"
#include "arch/x86/board/power.h"
#include "arch/x86/console/console.h"
#include "arch/x86/firmware/firmware.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/apic.h"
#include "arch/x86/smp/apic_timer.h"
#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/smp.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/conditions.h"
#include "kernel/fault_text.h"
#include "kernel/header.h"
#include "kernel/option_effects.h"
#include "kernel/report.h"
#include "kernel/runner.h"
#include "nmi/nmi.h"
#include "pmu/uncore/uncore.h"

struct options options;
struct bytes boot_module;

_Noreturn static void finish(void)
{
	interrupts_off();
	console_drain();
	if (options.end == END_POWEROFF)
		power_off();
	if (options.end == END_REBOOT)
		power_reboot();
	halt_forever();
}

_Noreturn static void panic(const char *text)
{
	static bool panicking;

	if (__atomic_exchange_n(&panicking, true, __ATOMIC_ACQUIRE))
		halt_forever();
	report_text("panic", text);
	finish();
}

static void panic_on_fault(const struct fault *fault)
{
	panic(fault_describe(fault).text);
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
	chipset_mask_interrupts();
	if (!apic_choose_mode(options.apic))
		panic("the CPU has no local APIC");
	apic_init();
	apic_timer_calibrate();
	cpu_call_init();
	smp_start(warn_not_started);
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
	pmu_probe_all(warn_probe_fault);
	if (options.cpus == CPUS_LIST)
		uncore_park_others(&options.cpu_list);
}

void kernel_main(const struct boot_info *boot)
{
	struct error error;
	bool accepted = options_parse(&options, boot->command_line, &error);

	idt_init();
	nmi_init();
	cpu_init(0);
	pages_init(boot);
	boot_module = map_firmware(boot->module.start, boot->module.end - boot->module.start);
	firmware_init(boot);
	const bool console_found = console_open(&options.console);

	trap_set_panic(panic_on_fault);
	console_set_pace(options.pace);
	report_run_begins(boot->command_line);
	if (!console_found)
		report_note("warning", "the UART that console= names does not answer; this is %s",
		            console_name());
	tsc_calibrate();

	if (accepted) {
		start_machine();
		/* A bit of msr= can change what CPUID enumerates. */
		accepted = conditions_apply(&error);
		find_pmus();
		header_report(boot);
		option_effects_report_early();
		accepted = accepted && runner_plan(&error);
	}
	if (accepted)
		runner_run();
	else
		report_text("error", error.text);
	conditions_restore();
	runner_report_end();
	finish();
}
