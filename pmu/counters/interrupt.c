/* Serving overflows. */
#include "pmu/branch/branch.h"
#include "pmu/counters/counters.h"

/* The global registers. As constants, they cost the short path nothing. */
struct globals {
	uint32_t control, status, clear;
	enum unmask_order unmask;
};

#define INTEL_GLOBALS(order)                                                 \
	((struct globals){MSR_INTEL_GLOBAL_CONTROL, MSR_INTEL_GLOBAL_STATUS, \
	                  MSR_INTEL_GLOBAL_CLEAR, order})
/* AMD does not mask the entry, but some versions of KVM do. */
#define AMD_GLOBALS                                                                            \
	((struct globals){MSR_AMD_GLOBAL_CONTROL, MSR_AMD_GLOBAL_STATUS, MSR_AMD_GLOBAL_CLEAR, \
	                  UNMASK_EARLY})

ALWAYS_INLINE struct counter_unit *unit_of(struct nmi_source *source)
{
	return CONTAINER_OF(source, struct counter_unit, source);
}

ALWAYS_INLINE void unmask(const struct counter_unit *unit)
{
	apic_write(APIC_LVT_PERFORMANCE, unit->lvt);
}

ALWAYS_INLINE struct sample *record_sample(struct event *event, uint64_t tsc,
                                           const struct iret_frame *interrupted)
{
	struct sample *sample = period_due(&event->period) ? ring_claim(&event->ring) : NULL;

	if (sample) {
		sample->tsc = tsc;
		sample->ip = interrupted->rip;
	}
	return sample;
}

/* A counter that may not be re-armed runs on from zero: it keeps its count, and is silent. */
NMI_CODE static void serve(struct counter *counter, uint64_t value,
                           const struct iret_frame *interrupted)
{
	struct event *event = &counter->event;
	const uint64_t tsc = event->attr.fixed_vector ? THIS_CPU(irq_line).entry_tsc
	                                              : THIS_CPU(nmi_line).entry_tsc;

	counter_book(counter, value);

	struct sample *sample = record_sample(event, tsc, interrupted);

	if (sample && event->sample_words)
		branch_capture(sample->words);
	if (event_may_rearm(event)) {
		counter_arm(counter);
		counter_load_pair(counter);
	}
}

ALWAYS_INLINE bool can_serve_quickly(const struct counter *counter)
{
	return counter->event.state == EVENT_RUNNING && counter->event.burst_left != 1;
}

/* The same as serve(), for the lone counter. It calls nothing, so it saves no registers. */
ALWAYS_INLINE void serve_quickly(struct counter *counter, uint64_t value,
                                 const struct iret_frame *interrupted)
{
	counter->event.burst_left--;
	counter_book(counter, value);
	record_sample(&counter->event, THIS_CPU(nmi_line).entry_tsc, interrupted);
	counter_arm(counter);
}

/* The counters stand still from here to resume(), so that no event is lost as one is reloaded. */
ALWAYS_INLINE uint64_t pause(const struct counter_unit *unit, struct globals globals)
{
	if (globals.unmask == UNMASK_EARLY)
		unmask(unit);
	wrmsr(globals.control, 0);
	return rdmsr(globals.status);
}

ALWAYS_INLINE void resume(const struct counter_unit *unit, struct globals globals)
{
	if (globals.unmask == UNMASK_MID)
		unmask(unit);
	wrmsr(globals.control, unit->enabled);
	if (globals.unmask == UNMASK_LATE)
		unmask(unit);
}

ALWAYS_INLINE struct globals globals_of(const struct counter_unit *unit)
{
	const struct counter_caps *caps = &unit->caps;

	return (struct globals){caps->control_msr, caps->status_msr, caps->clear_msr, unit->unmask};
}

/* Clears only what it knows: some Zen4 microcode sets reserved bits. */
ALWAYS_INLINE unsigned serve_status(struct counter_unit *unit, uint64_t status,
                                    const struct iret_frame *interrupted)
{
	const uint64_t known = unit->caps.status_bits;
	unsigned served = 0;

	for_each_bit(number, status & unit->sampling) {
		struct counter *counter = unit->holders[number];

		serve(counter, rdpmc(counter->rdpmc_index), interrupted);
		served++;
	}
	if (status & known)
		wrmsr(unit->caps.clear_msr, status & known);
	return served;
}

/*
 * With the late order a counter can overflow while the entry is still masked, and that interrupt
 * may never come. One more round serves it, and leaves no such gap.
 */
NMI_CODE __attribute__((noinline)) static unsigned
serve_missed(struct counter_unit *unit, const struct iret_frame *interrupted, unsigned served)
{
	const struct globals globals = INTEL_GLOBALS(UNMASK_MID);

	served += serve_status(unit, pause(unit, globals), interrupted);
	resume(unit, globals);
	return served;
}

ALWAYS_INLINE unsigned finish(struct counter_unit *unit, const struct iret_frame *interrupted,
                              struct globals globals, unsigned served)
{
	resume(unit, globals);
	if (globals.unmask == UNMASK_LATE && unlikely(rdmsr(globals.status) & unit->sampling))
		return serve_missed(unit, interrupted, served);
	return served;
}

NMI_CODE __attribute__((noinline)) static unsigned
serve_any(struct counter_unit *unit, const struct iret_frame *interrupted, uint64_t status)
{
	const unsigned served = serve_status(unit, status, interrupted);

	return finish(unit, interrupted, globals_of(unit), served);
}

ALWAYS_INLINE unsigned poll_globals(struct counter_unit *unit, const struct iret_frame *interrupted,
                                    struct globals globals)
{
	const uint64_t status = pause(unit, globals);
	struct counter *lone = unit->lone;

	if (unlikely(status != unit->lone_status || !can_serve_quickly(lone)))
		return serve_any(unit, interrupted, status);
	serve_quickly(lone, rdpmc(lone->rdpmc_index), interrupted);
	wrmsr(globals.clear, unit->lone_status);
	return finish(unit, interrupted, globals, 1);
}

#define HANDLER(name, globals)                                                                   \
	NMI_CODE static unsigned name(struct nmi_source *source, const struct iret_frame *frame) \
	{                                                                                        \
		return poll_globals(unit_of(source), frame, globals);                            \
	}

HANDLER(poll_intel_early, INTEL_GLOBALS(UNMASK_EARLY))
HANDLER(poll_intel_mid, INTEL_GLOBALS(UNMASK_MID))
HANDLER(poll_intel_late, INTEL_GLOBALS(UNMASK_LATE))
HANDLER(poll_amd, AMD_GLOBALS)

/* With no status register, a counter has overflowed if it was negative and no longer is. */
ALWAYS_INLINE bool has_wrapped(const struct counter *counter, uint64_t value)
{
	return (value & counter->value_mask) < counter->booked;
}

NMI_CODE __attribute__((noinline)) static unsigned
serve_wrapped(struct counter_unit *unit, const struct iret_frame *interrupted)
{
	unsigned served = 0;

	for_each_bit(number, unit->sampling) {
		struct counter *counter = unit->holders[number];
		const uint64_t value = rdpmc(counter->rdpmc_index) & counter->value_mask;

		if (has_wrapped(counter, value)) {
			serve(counter, value, interrupted);
			served++;
		}
	}
	return served;
}

/* These counters are reloaded as they run, which loses the events since they were read. */
NMI_CODE static unsigned poll_without_status(struct nmi_source *source,
                                             const struct iret_frame *interrupted)
{
	struct counter_unit *unit = unit_of(source);
	struct counter *lone = unit->lone;

	unmask(unit);
	if (unlikely(unit->sampling != unit->lone_status || !can_serve_quickly(lone)))
		return serve_wrapped(unit, interrupted);

	const uint64_t value = rdpmc(lone->rdpmc_index);

	if (!has_wrapped(lone, value))
		return 0;
	serve_quickly(lone, value, interrupted);
	return 1;
}

/* Round any of the above, so that they pay nothing while no branches are recorded. */
NMI_CODE static unsigned poll_with_branches(struct nmi_source *source,
                                            const struct iret_frame *interrupted)
{
	branch_hold();

	const unsigned served = unit_of(source)->poll_counters(source, interrupted);

	branch_restart();
	return served;
}

void counter_choose_handler(struct counter_unit *unit)
{
	static __typeof__(poll_amd) *const intel_handlers[] = {
	        [UNMASK_EARLY] = poll_intel_early,
	        [UNMASK_MID] = poll_intel_mid,
	        [UNMASK_LATE] = poll_intel_late,
	};

	if (!unit->caps.status_msr)
		unit->poll_counters = poll_without_status;
	else if (unit->caps.vendor == VENDOR_AMD)
		unit->poll_counters = poll_amd;
	else
		unit->poll_counters = intel_handlers[unit->unmask];
	ONCE(unit->source.poll) = branch_in_use() ? poll_with_branches : unit->poll_counters;
}

void counters_set_unmask_order(enum unmask_order order)
{
	struct counter_unit *unit = this_counter_unit();

	unit->unmask = order;
	counter_choose_handler(unit);
}
