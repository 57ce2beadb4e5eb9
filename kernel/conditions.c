#include "kernel/conditions.h"

#include <inttypes.h>

#include "arch/x86/cpu/msr.h"
#include "arch/x86/smp/cpu_call.h"
#include "kernel/main.h"
#include "kernel/report.h"

#define STEPS (TUNINGS + MAX_MSR_CHANGES)

/* A step is one option's write: the tunings come first, so that msr= has the last word. */
struct step {
	struct msr_change change;
	uint64_t before, after;
	const char *why_not;
	bool written;
};

static PER_CPU struct step steps[STEPS];

static bool is_wanted(size_t index)
{
	return index < TUNINGS ? options.tunings[index] != SWITCH_AS_FOUND
	                       : index - TUNINGS < options.msr_changes.count;
}

static const char *option_name(size_t index)
{
	return index < TUNINGS ? tuning_names[index] : "msr";
}

static struct step *step_of(unsigned cpu, size_t index)
{
	return &(*PER_CPU_POINTER(steps, cpu))[index];
}

static void read_here(void *argument)
{
	const size_t index = *(const size_t *)argument;
	struct step *step = step_of(this_cpu_number(), index);

	if (index < TUNINGS)
		step->why_not = tuning_change(index, options.tunings[index] == SWITCH_ON,
		                              &this_cpuid, &step->change);
	else
		step->change = options.msr_changes.items[index - TUNINGS];
	if (!step->why_not && !rdmsr_guarded(step->change.msr, &step->before))
		step->why_not = "reading it raises #GP";
}

static bool write_masked(struct step *step, uint64_t value)
{
	const struct msr_change *change = &step->change;
	uint64_t now;

	return rdmsr_guarded(change->msr, &now) &&
	       wrmsr_guarded(change->msr, (now & ~change->mask) | (value & change->mask)) &&
	       rdmsr_guarded(change->msr, &step->after);
}

static void write_here(void *argument)
{
	struct step *step = step_of(this_cpu_number(), *(const size_t *)argument);

	step->written = write_masked(step, step->change.value);
	if (!step->written)
		step->why_not = "writing that value raises #GP";
}

static void restore_here(void *argument)
{
	struct step *step = step_of(this_cpu_number(), *(const size_t *)argument);

	write_masked(step, step->before);
}

static bool call(unsigned cpu, void (*function)(void *), size_t index, struct error *error)
{
	const struct step *step = step_of(cpu, index);
	struct fault fault;
	const char *why_not =
	        cpu_call(cpu, function, &index, &fault) ? step->why_not : "the CPU crashed or hung";

	if (!why_not)
		return true;
	if (index < TUNINGS && !step->change.msr)
		return refuse(error, "%s=: %s", option_name(index), why_not);
	return refuse(error, "%s=: MSR 0x%" PRIx32 " on CPU %u: %s", option_name(index),
	              step->change.msr, cpu, why_not);
}

/* Returns whether the masked bits read back as `wanted`. */
static bool report_write(const char *table, unsigned cpu, size_t index, uint64_t before,
                         uint64_t wanted)
{
	const struct step *step = step_of(cpu, index);
	struct record *row = report_row(table);

	record_number(row, "cpu", cpu);
	record_hex(row, "msr", step->change.msr);
	record_hex(row, "before", before);
	record_hex(row, "after", step->after);
	record_text(row, "option", option_name(index));
	report_send(row);
	return !((step->after ^ wanted) & step->change.mask);
}

/* All CPUs are read before any is written, since several may share the register. */
static bool apply(size_t index, struct error *error)
{
	unsigned ignored = 0;

	for_each_cpu(cpu, &online_cpus)
		if (!call(cpu, read_here, index, error))
			return false;
	for_each_cpu(cpu, &online_cpus) {
		const struct step *step = step_of(cpu, index);

		if (!call(cpu, write_here, index, error))
			return false;
		ignored +=
		        !report_write("msr_writes", cpu, index, step->before, step->change.value);
	}
	if (ignored)
		report_note("warning",
		            "%s=: MSR 0x%" PRIx32 " does not read back as written on %u CPUs",
		            option_name(index), step_of(0, index)->change.msr, ignored);
	return true;
}

bool conditions_apply(struct error *error)
{
	for (size_t index = 0; index < STEPS; index++)
		if (is_wanted(index) && !apply(index, error))
			return false;
	return true;
}

static void restore(size_t index)
{
	unsigned kept = 0;

	for_each_cpu(cpu, &online_cpus) {
		const struct step *step = step_of(cpu, index);
		const uint64_t written = step->after;
		struct fault ignored;

		if (!step->written)
			continue;
		cpu_call(cpu, restore_here, &index, &ignored);
		kept += !report_write("msr_restores", cpu, index, written, step->before);
	}
	if (kept)
		report_note("warning",
		            "%s=: MSR 0x%" PRIx32 " did not take its old value on %u CPUs",
		            option_name(index), step_of(0, index)->change.msr, kept);
}

void conditions_restore(void)
{
	for (size_t index = STEPS; index--;)
		restore(index);
}
