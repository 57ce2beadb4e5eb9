/*
 * Serving overflows. A counter that samples alone has a short path, which reads no status; all
 * else takes the general one. Both are built from the same inlined steps.
 */
#include "pmu/counters/private.h"

/* How a handler goes about it. As constants, these cost the short path nothing. */
struct manner {
	enum unmask_order unmask;
	bool pauses; /* else a reload loses the events since the counter was read */
	bool simple; /* by NMI, on one counter, and with a period that needs no cutting or rounding
	              */
	bool captures; /* a payload */
};

ALWAYS_INLINE struct manner manner_of(const struct counter_driver *driver)
{
	return (struct manner){
	        .unmask = driver->unmask, .pauses = driver->control_msr, .captures = true};
}

ALWAYS_INLINE struct counter_driver *driver_of(struct nmi_source *source)
{
	return CONTAINER_OF(source, struct counter_driver, line.source);
}

ALWAYS_INLINE void unmask_at(const struct counter_driver *driver, struct manner manner,
                             enum unmask_order step)
{
	if (manner.unmask == step)
		apic_write(APIC_LVT_PERFORMANCE, manner.simple ? APIC_NMI : driver->lvt);
}

/* The counters stand still from here to resume(), so that no event is lost as one is reloaded. */
ALWAYS_INLINE void pause(const struct counter_driver *driver, struct manner manner)
{
	unmask_at(driver, manner, UNMASK_EARLY);
	if (manner.pauses)
		wrmsr(driver->control_msr, 0);
}

ALWAYS_INLINE void resume(const struct counter_driver *driver, struct manner manner)
{
	unmask_at(driver, manner, UNMASK_MID);
	if (manner.pauses)
		wrmsr_from(driver->control_msr, &driver->enabled);
	unmask_at(driver, manner, UNMASK_LATE);
}

/* A counter has overflowed if it was negative and no longer is. */
ALWAYS_INLINE bool has_wrapped(const struct counter *counter, uint64_t value)
{
	return value < counter->booked;
}

/* A counter that may not be re-armed runs on from zero: it keeps its count, and is silent. */
ALWAYS_INLINE void rearm(struct counter *counter, uint64_t events, uint64_t next,
                         struct manner manner)
{
	if (unlikely(!event_may_rearm(&counter->event))) {
		counter->booked = (counter->booked + events) & counter->value_mask;
		return;
	}
	counter_arm(counter, next);
	if (!manner.simple)
		counter_load_pair(counter);
}

ALWAYS_INLINE void take_sample(struct counter *counter, const struct iret_frame *interrupted,
                               struct manner manner)
{
	const bool by_nmi = manner.simple || !counter->event.attr.fixed_vector;
	struct sample *sample =
	        event_begin_sample(&counter->event, by_nmi ? &nmi_line : &irq_line, interrupted);

	if (manner.captures && sample && (manner.simple || counter->capture))
		counter->capture(sample->words);
}

ALWAYS_INLINE void serve(struct counter *counter, uint64_t value,
                         const struct iret_frame *interrupted, struct manner manner)
{
	struct period *period = &counter->event.period;
	const uint64_t events = counter_unbooked(counter, value);

	period_book(period, events);

	const bool due = period_due(period);

	rearm(counter, events, period_next(period), manner);
	if (due)
		take_sample(counter, interrupted, manner);
}

/* The bit of the global status that asks for this counter to be served. */
ALWAYS_INLINE uint64_t status_of(const struct counter *counter)
{
	return reloads_itself(counter) ? THIS_CPU(counter_driver).recorder_status
	                               : BIT(counter->number);
}

/* It clears only the bits that it knows: some Zen4 microcode sets reserved ones. */
NMI_CODE static unsigned serve_all(struct counter_driver *driver,
                                   const struct iret_frame *interrupted)
{
	const struct counter_caps *caps = &driver->unit.caps;
	const uint64_t status = caps->status_msr ? rdmsr(caps->status_msr) : UINT64_MAX;
	uint64_t known = caps->status_bits;
	unsigned served = 0;
	bool has_records = false;

	for_each_bit(number, driver->sampling) {
		struct counter *counter = driver->holders[number];

		known |= status_of(counter);
		if (!(status & status_of(counter)))
			continue;
		if (reloads_itself(counter)) {
			has_records = true;
			continue;
		}
		const uint64_t value = rdpmc(counter->rdpmc_index) & counter->value_mask;

		if (caps->status_msr || has_wrapped(counter, value)) {
			serve(counter, value, interrupted, manner_of(driver));
			served++;
		}
	}
	if (has_records) {
		driver->recorder->serve();
		served++;
	}
	if (driver->clear_msr && (status & known))
		wrmsr(driver->clear_msr, status & known);
	return served;
}

/*
 * With the late order a counter can overflow while the entry is still masked, and that interrupt
 * may never come. One more round serves it, and leaves no such gap.
 */
NMI_CODE __attribute__((noinline)) static unsigned
serve_missed(struct counter_driver *driver, const struct iret_frame *interrupted, unsigned served)
{
	const struct manner manner = {.unmask = UNMASK_MID, .pauses = true};

	pause(driver, manner);
	served += serve_all(driver, interrupted);
	resume(driver, manner);
	return served;
}

/* The general path, after its pause. */
NMI_CODE __attribute__((noinline)) static unsigned finish_any(struct counter_driver *driver,
                                                              const struct iret_frame *interrupted)
{
	const unsigned served = serve_all(driver, interrupted);

	if (served && driver->unmask == UNMASK_UNTRIED)
		driver->unmask =
		        apic_read(APIC_LVT_PERFORMANCE) & APIC_MASKED ? UNMASK_MID : UNMASK_NEVER;
	resume(driver, manner_of(driver));
	if (driver->unmask != UNMASK_LATE)
		return served;

	const uint64_t status = rdmsr(MSR_INTEL_GLOBAL_STATUS);

	for_each_bit(number, driver->sampling)
		if (unlikely(status & status_of(driver->holders[number])))
			return serve_missed(driver, interrupted, served);
	return served;
}

NMI_CODE __attribute__((noinline)) static unsigned poll_any(struct nmi_source *source,
                                                            const struct iret_frame *interrupted)
{
	struct counter_driver *driver = driver_of(source);

	pause(driver, manner_of(driver));
	return finish_any(driver, interrupted);
}

ALWAYS_INLINE unsigned leave_to_any(struct counter_driver *driver,
                                    const struct iret_frame *interrupted, struct manner manner)
{
	return manner.pauses ? finish_any(driver, interrupted)
	                     : poll_any(&driver->line.source, interrupted);
}

/* The same as has_wrapped(), for a counter that was just armed: it looks at one bit. */
ALWAYS_INLINE bool lost_its_sign(const struct counter *counter)
{
	return !(rdpmc_high(counter->rdpmc_index) & counter->sign_in_high_half);
}

/* The counter's sign stands in for both reads of the status: RDPMC is cheaper than RDMSR. */
ALWAYS_INLINE unsigned poll_lone(struct counter_driver *driver,
                                 const struct iret_frame *interrupted, struct manner manner)
{
	const bool leaves_gap =
	        manner.unmask == UNMASK_LATE || (manner.unmask == UNMASK_MID && !manner.pauses);
	struct counter *lone = driver->lone;
	uint64_t next;

	if (manner.unmask == UNMASK_NEVER && unlikely(driver->unmask != UNMASK_NEVER))
		return poll_any(&driver->line.source, interrupted);
	pause(driver, manner);

	const uint64_t value = rdpmc(lone->rdpmc_index);
	const uint64_t events = counter_unbooked(lone, value);

	if (unlikely(!has_wrapped(lone, value)))
		return leave_to_any(driver, interrupted, manner);
	if (unlikely(!period_roll_over(&lone->event.period, events, &next)))
		return leave_to_any(driver, interrupted, manner);
	/* Unpaused, the counter could overflow again before a clear that followed the reload. */
	if (!manner.pauses && driver->clear_msr)
		wrmsr_from(driver->clear_msr, &driver->lone_status);
	rearm(lone, events, next, manner);
	take_sample(lone, interrupted, manner);
	if (manner.pauses)
		wrmsr_from(driver->clear_msr, &driver->lone_status);
	resume(driver, manner);
	if (leaves_gap && unlikely(lost_its_sign(lone)))
		return serve_missed(driver, interrupted, 1);
	return 1;
}

#define LONE_HANDLER(name, ...)                                                                  \
	NMI_CODE static unsigned name(struct nmi_source *source, const struct iret_frame *frame) \
	{                                                                                        \
		return poll_lone(driver_of(source), frame,                                       \
		                 (struct manner){.simple = true, __VA_ARGS__});                  \
	}

#define LONE_HANDLERS(name, order)                                                             \
	LONE_HANDLER(name, .unmask = (order), .pauses = true)                                  \
	LONE_HANDLER(name##_with_payload, .unmask = (order), .pauses = true, .captures = true) \
	LONE_HANDLER(name##_unpaused, .unmask = (order))

LONE_HANDLERS(poll_early, UNMASK_EARLY)
LONE_HANDLERS(poll_mid, UNMASK_MID)
LONE_HANDLERS(poll_late, UNMASK_LATE)
LONE_HANDLERS(poll_amd, UNMASK_NEVER)

static bool is_simple(const struct counter *counter)
{
	return !counter->event.attr.fixed_vector && !counter->code.paired &&
	       !reloads_itself(counter) && counter->sign_in_high_half &&
	       period_is_simple(&counter->event.period);
}

static nmi_poll *handler_for_lone(const struct counter_driver *driver, const struct counter *lone)
{
	static const struct {
		nmi_poll *plain, *with_payload, *unpaused;
	} by_order[] = {
	        [UNMASK_EARLY] = {poll_early, poll_early_with_payload, poll_early_unpaused},
	        [UNMASK_MID] = {poll_mid, poll_mid_with_payload, poll_mid_unpaused},
	        [UNMASK_LATE] = {poll_late, poll_late_with_payload, poll_late_unpaused},
	        [UNMASK_NEVER] = {poll_amd, poll_amd_with_payload, poll_amd_unpaused},
	        [UNMASK_UNTRIED] = {poll_amd, poll_amd_with_payload, poll_amd_unpaused},
	};

	if (driver->freezes || !is_simple(lone))
		return poll_any;
	if (lone->payload)
		return driver->control_msr ? by_order[driver->unmask].with_payload : poll_any;
	if (lone->event.attr.no_pause || !driver->control_msr)
		return by_order[driver->unmask].unpaused;
	return by_order[driver->unmask].plain;
}

/* A payload's hardware sees every overflow while it is open, and not just its own counter's. */
void counters_set_sampling(struct counter_driver *driver, uint64_t counters)
{
	nmi_poll *around = NULL;
	uint64_t frozen = 0;

	for_each_bit(number, driver->unit.usable) {
		const struct counter *holder = driver->holders[number];

		if (!holder || !holder->payload)
			continue;
		around = around ?: holder->payload->around;
		if (holder->payload->frozen_status)
			frozen |= holder->payload->frozen_status();
	}
	ONCE(driver->line.serve) = poll_any;
	ONCE(driver->line.source.poll) = around ?: poll_any;
	ONCE(driver->sampling) = counters;
	if (__builtin_popcountll(counters) != 1)
		return;
	ONCE(driver->lone) = driver->holders[__builtin_ctzll(counters)];
	ONCE(driver->lone_status) = counters | frozen;
	ONCE(driver->line.serve) = handler_for_lone(driver, driver->lone);
	ONCE(driver->line.source.poll) = around ?: driver->line.serve;
}

void counters_set_unmask_order(enum unmask_order order)
{
	struct counter_driver *driver = this_driver();

	driver->unmask = driver->control_msr ? order : UNMASK_EARLY;
}
