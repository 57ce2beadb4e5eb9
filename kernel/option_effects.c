#include "kernel/option_effects.h"

#include <string.h>

#include "arch/x86/smp/apic.h"
#include "kernel/main.h"
#include "kernel/report.h"

static uint64_t options_read; /* in the same form as options.given */
static bool any_measurement;

void report_no_effect(const char *option, const char *why)
{
	report_note("warning", "%s= has no effect: %s", option, why);
}

void option_effects_report_early(void)
{
	const bool mwait_is_used =
	        (options.targets & BIT(TARGET_MWAIT)) || options.idle == TARGET_MWAIT;

	if (*options.foreign)
		report_note("warning",
		            "these words are no options of pmuscope, and have no effect:%s",
		            options.foreign);
	for_each_bit(index, options.overridden)
		report_note("warning", "%s= is given twice, and the first has no effect",
		            options_help(index)->name);
	if (options.apic == APIC_X2APIC && xapic_registers)
		report_no_effect("apic", "this CPU has no x2APIC");
	if (options.apic == APIC_XAPIC && !xapic_registers)
		report_no_effect("apic", "firmware has turned x2APIC on");
	if (options.mwait_hint && !mwait_is_used)
		report_no_effect("mwait", "neither targets= nor idle= has mwait");
}

void option_effects_note_test(const struct test *test, bool skipped)
{
	any_measurement |= test->kind == TEST_MEASUREMENT;
	for_each_bit(index, options.given)
		if (!skipped && catalog_selects(options_read_by(index) ?: "", test->name))
			options_read |= BIT(index);
}

void option_effects_report_late(void)
{
	if (options.samples && !any_measurement)
		report_no_effect("samples", "no measurement ran");
	for_each_bit(index, options.given & ~options_read)
		if (options_read_by(index))
			report_note("warning",
			            "%s= has no effect: it is for %s, which did not run%s",
			            options_help(index)->name, options_read_by(index),
			            strstr(options_read_by(index), "pmc.events") && !options.events
			                    ? " (pmc.events needs events=)"
			                    : "");
}
