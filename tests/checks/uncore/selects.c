/* The control registers as registers: each documented bit is kept, and is its own counter's. */
#include <string.h>

#include "arch/x86/smp/cpu_call.h"
#include "arch/x86/smp/watchdog.h"
#include "lib/cpu_models.h"
#include "lib/random.h"
#include "tests/checks/uncore/traffic.h"

#define EVENT_AND_UMASK MASK(15, 0)
#define OVF_EN_BIT 20
#define MSR_UNC_PERF_GLOBAL_CTRL 0xe01
#define GLOBAL_PMI_BITS (BIT(0) | MASK(31, 30)) /* PMI_SEL_CORE0, WAKE_ON_PMI, FRZ_ON_PMI */
#define IDLE_CODE 0x0f                          /* no event code that ends so needs counter 0 */

/* perf's formats also list high bits that a given part may not have. */
static uint64_t documented_bits(const struct event_format *format)
{
	if (boot_cpu_model.vendor == VENDOR_AMD)
		return strcmp(format->name, "event") ? format->mask : format->mask & MASK(37, 0);
	return format->mask & (format->in_config1 ? MASK(8, 0) : MASK(31, 0));
}

static void try_bit(const struct uncore_set *set, uint32_t msr, unsigned bit, const char *field,
                    bool documented)
{
	const bool written = wrmsr_guarded(msr, BIT(bit));

	if (EXPECT_IF(documented, written, "%s: setting bit %u of MSR %#x, in %s, raises #GP",
	              set->pmu->pmu.name, bit, msr, field) &&
	    !expect_if(documented, rdmsr(msr), exactly_hex(BIT(bit)),
	               "%s: MSR %#x, after a write of bit %u of %s,", set->pmu->pmu.name, msr, bit,
	               field) &&
	    documented)
		test_end();
	wrmsr(msr, 0);
}

static void try_field(const struct uncore_set *set, const struct event_format *format)
{
	const struct uncore_box *box = &set->pmu->box;

	/* What is not documented is tried on one box, so that an observation is made once. */
	for_each_bit(bit, box->index ? documented_bits(format) : format->mask) {
		const bool documented = documented_bits(format) & BIT(bit);

		if (format->in_config1)
			try_bit(set, box->base + box->type->filter_at + bit / 32, bit % 32,
			        format->name, documented);
		for (unsigned i = 0; !format->in_config1 && i < (documented ? box->counters : 1);
		     i++)
			try_bit(set, uncore_select_msr(box, i), bit, format->name, documented);
	}
}

/* No counter is enabled meanwhile, so no interrupt comes. */
static void try_interrupt_bits(const struct uncore_set *set)
{
	const struct uncore_box *box = &set->pmu->box;
	const uint64_t global = rdmsr(MSR_UNC_PERF_GLOBAL_CTRL);

	for (unsigned i = 0; i < box->counters; i++)
		try_bit(set, uncore_select_msr(box, i), OVF_EN_BIT, "OVF_EN", true);
	for_each_bit(bit, box->type->fixed ? GLOBAL_PMI_BITS : 0)
		try_bit(set, MSR_UNC_PERF_GLOBAL_CTRL, bit, "the control of interrupts", true);
	wrmsr(MSR_UNC_PERF_GLOBAL_CTRL, global);
}

static void try_each_bit(void *argument)
{
	const struct uncore_set *set = argument;
	const struct uncore_box *box = &set->pmu->box;

	for (const struct event_format *format = box->type->formats;
	     format->name && !box->type->fixed; format++)
		try_field(set, format);
	for_each_bit(bit, box->type->enable)
		for (unsigned i = 0; i < box->counters; i++)
			try_bit(set, uncore_select_msr(box, i), bit, "the enable", true);
	if (cpu_is(&boot_cpu_model, MODELS(SKYLAKE_CLIENT_MODELS)))
		try_interrupt_bits(set);
}

static uint64_t pattern(const struct uncore_set *set, unsigned counter)
{
	uint64_t seed = (uint64_t)set->pmu->pmu.id << 32 | set->owner << 8 | counter, kept = 0;

	for (const struct event_format *format = uncore_type_of(set)->formats; format->name;
	     format++)
		kept |= format->in_config1 ? 0 : format->mask & EVENT_AND_UMASK;
	return uncore_type_of(set)->fixed ? 0 : (random_next(&seed) & kept) | IDLE_CODE;
}

UNCORE_CHECK(uncore_selects, .name = "uncore.selects", .needs = uncore_why_absent,
             .about = "Every event select keeps each documented bit, and is no other counter's")
{
	for_each_usable_set(set) {
		set->touched = true;
		cpu_call_or_fault(set->owner, try_each_bit, set);
		watchdog_feed();
	}
	for_each_usable_set(set)
		for (unsigned i = 0; i < set->pmu->box.counters; i++)
			raw_write(set, uncore_select_msr(&set->pmu->box, i), pattern(set, i));
	for_each_usable_set(set)
		for (unsigned i = 0; i < set->pmu->box.counters; i++)
			expect_that(raw_read(set, uncore_select_msr(&set->pmu->box, i)),
			            exactly_hex(pattern(set, i)),
			            SET_FORMAT
			            ": MSR %#x, once every select has a value of its own,",
			            SET_NAME(set), uncore_select_msr(&set->pmu->box, i));
}
