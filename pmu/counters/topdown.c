#include "pmu/counters/topdown.h"

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "pmu/counters/counters.h"

/* The P-cores of Alder to Meteor Lake have the register, and may not say so. */
bool topdown_claims_metrics(void)
{
	const bool keeps_quiet =
	        !boot_cpu_model.under_hypervisor &&
	        cpu_is(&boot_cpu_model, MODELS(ALDER_LAKE_MODELS, METEOR_LAKE_MODELS));
	uint64_t value = 0;

	if (this_counter_unit()->caps.has_capabilities_msr)
		rdmsr_guarded(MSR_INTEL_PERF_CAPABILITIES, &value);
	return (keeps_quiet || (value & PERF_CAPABILITIES_METRICS)) &&
	       (this_counter_unit()->usable & BIT(SLOTS_COUNTER));
}

bool topdown_has_metrics(void)
{
	uint64_t ignored;

	return topdown_claims_metrics() && rdmsr_guarded(MSR_PERF_METRICS, &ignored);
}

bool topdown_begin(struct topdown *topdown, struct error *error)
{
	const struct topdown_design *design =
	        topdown_design_of(&boot_cpu_model, cpuid(0x1a, 0).eax);

	if (this_counter_unit()->absent)
		return refuse(error, "%s", this_counter_unit()->absent);
	if (!design)
		return refuse(error, "top-down is known for Intel from Sandy Bridge and Goldmont "
		                     "on, and for Zen4 and Zen5");
	if (!design->width && !topdown_has_metrics())
		return refuse(
		        error,
		        "top-down needs IA32_PERF_METRICS on this core, and it is not offered");
	*topdown = (struct topdown){.design = design, .counts = topdown_events(design)};
	return true;
}

/* The slots must be zeroed before the metrics are. */
void topdown_start_metrics(void)
{
	wrmsr(counter_value_msr(&this_counter_unit()->caps, SLOTS_COUNTER), 0);
	wrmsr(MSR_PERF_METRICS, 0);
	counters_enable(counters_enabled() | GLOBAL_CONTROL_METRICS);
}

static void book_metrics(struct topdown *topdown, uint64_t slots)
{
	const uint64_t metrics = rdmsr(MSR_PERF_METRICS);

	counters_enable(counters_enabled() & ~GLOBAL_CONTROL_METRICS);
	topdown->byte_sum = 0;
	for (unsigned i = 0; i < TOPDOWN_BYTES; i++) {
		const uint8_t byte = metrics >> 8 * i;

		topdown->byte_slots[i] += scale_u64(slots, byte, UINT8_MAX);
		topdown->byte_sum += i < TOPDOWN_PARENTS ? byte : 0;
	}
}

/* Counts as many events as fit, from *next on, beside the slots or the cycles. */
static bool run_pass(struct topdown *topdown, size_t *next, void (*work)(void *), void *context,
                     struct error *error)
{
	const unsigned width = topdown->design->width;
	const struct event_attr base = {.type = width ? EVENT_TYPE_HARDWARE : EVENT_TYPE_RAW,
	                                .config = width ? HARDWARE_CYCLES : SLOTS_EVENT};
	struct event *leader = event_open(&base, this_cpu_number(), NULL, error);
	size_t index = *next;

	while (leader && *next < topdown->counts.count &&
	       event_open(&(struct event_attr){.type = EVENT_TYPE_RAW,
	                                       .config = topdown->counts.configs[*next]},
	                  this_cpu_number(), leader, error))
		++*next;
	if (!leader || (*next == index && index < topdown->counts.count)) {
		if (leader)
			event_close(leader);
		return false;
	}
	if (!width)
		topdown_start_metrics();
	event_start(leader);
	work(context);
	event_stop(leader);

	const uint64_t slots = event_read(leader) * (width ?: 1);

	if (!width)
		book_metrics(topdown, slots);
	for (struct event *member = leader->next_in_group; member;
	     member = member->next_in_group, index++) {
		topdown->totals[index] += event_read(member);
		topdown->slots[index] += slots;
	}
	event_close(leader);
	return slots || refuse(error, "the counter of cycles or slots stood still");
}

bool topdown_round(struct topdown *topdown, void (*work)(void *), void *context,
                   struct error *error)
{
	size_t next = 0;

	topdown->passes = 0;
	do {
		if (!run_pass(topdown, &next, work, context, error))
			return false;
		topdown->passes++;
	} while (next < topdown->counts.count);
	return true;
}

struct topdown_shares topdown_result(const struct topdown *topdown)
{
	struct topdown_counts counts = topdown->counts;
	uint64_t whole = 0;

	for (size_t i = 0; i < counts.count; i++)
		counts.events[i] = (int64_t)scale_u64(topdown->totals[i], TOPDOWN_WHOLE,
		                                      topdown->slots[i] ?: 1);
	for (unsigned i = 0; i < TOPDOWN_PARENTS; i++)
		whole += topdown->byte_slots[i];
	for (unsigned i = 0; i < TOPDOWN_BYTES; i++)
		counts.bytes[i] =
		        (int64_t)scale_u64(topdown->byte_slots[i], TOPDOWN_WHOLE, whole ?: 1);
	return topdown_compute(topdown->design, counts);
}
