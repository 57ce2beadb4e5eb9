/*
 * Starting, stopping and re-arming either engine. Control and status share one register, and an NMI
 * can come between any two instructions here.
 */
#include "arch/x86/cpu/cpu.h"
#include "pmu/ibs/ibs.h"

#define CONTROL2_DISABLE IBS_OP2_DISABLE /* the same bit for fetch */

static PER_CPU uint64_t engines_in_use; /* by their feature bits */

NMI_CODE void ibs_disable(const struct ibs_engine *engine, uint64_t control)
{
	if (ibs_caps.features & IBS_CAP_CTL2)
		wrmsr(engine->control2_msr, CONTROL2_DISABLE);
	/* Erratum 420: clearing En first can raise an interrupt that never clears. */
	if ((ibs_caps.quirks & IBS_ERRATUM_420) && (control & engine->enable))
		wrmsr(engine->control_msr, engine->enable);
	wrmsr(engine->control_msr, 0);
}

NMI_CODE static void arm(struct ibs_event *ibs, uint64_t carried)
{
	const struct ibs_engine *engine = ibs->engine;
	const uint64_t period = period_next(&ibs->event.period);

	ibs->arming =
	        ibs->request.control | (engine == &ibs_op_engine ? ibs_op_period_field(period)
	                                                         : ibs_fetch_period_field(period));
	/* At a start too: the sample that a stop wiped has left its bits. */
	if (unlikely(ibs_caps.quirks & IBS_ERRATUM_718) && engine == &ibs_op_engine)
		wrmsr(MSR_IBS_OP_DATA3, 0);
	wrmsr(engine->control_msr, ibs->arming | carried);
	if (ibs_caps.features & IBS_CAP_CTL2)
		wrmsr(engine->control2_msr, ibs->request.control2);
}

/* Between the two writes for erratum 420, Val can come up again with no period behind it. */
ALWAYS_INLINE bool holds_period(const struct ibs_event *ibs, uint64_t control)
{
	return ibs->event.period.armed && (control & ibs->engine->period_bits);
}

NMI_CODE bool ibs_book_sample(struct ibs_event *ibs, uint64_t control)
{
	struct period *period = &ibs->event.period;

	if (!holds_period(ibs, control))
		return false;
	period_book(period, period->armed);
	period->armed = 0;
	return period_due(period);
}

NMI_CODE void ibs_continue(struct ibs_event *ibs, uint64_t control)
{
	const struct ibs_engine *engine = ibs->engine;

	if (!event_may_rearm(&ibs->event)) {
		ibs_disable(engine, control);
		return;
	}
	if (ibs_caps.features & IBS_CAP_CTL2)
		wrmsr(engine->control2_msr, CONTROL2_DISABLE);
	if (engine == &ibs_fetch_engine && (ibs_caps.quirks & IBS_QUIRK_FETCH_ENABLE_EDGE))
		wrmsr(engine->control_msr, ibs->arming & ~engine->enable);
	arm(ibs, control & ibs->request.carried);
}

bool ibs_open(struct event *event, struct error *error)
{
	struct ibs_event *ibs = ibs_event_of(event);
	const struct ibs_engine *engine = CONTAINER_OF(event->pmu, struct ibs_engine, pmu);

	if (!engine->request(&ibs_caps, &event->attr, &ibs->request, &event->period, error))
		return false;
	if (event->attr.fixed_vector)
		return refuse(error, "IBS interrupts by NMI only");
	if (THIS_CPU(engines_in_use) & engine->feature)
		return refuse(error, "%s takes one event on a CPU, and has one", engine->pmu.name);
	THIS_CPU(engines_in_use) |= engine->feature;
	event->sampling = true;
	event->sample_words = engine->registers;
	ibs->engine = engine;
	engine->choose_handler(ibs);
	return true;
}

void ibs_close(struct event *event)
{
	THIS_CPU(engines_in_use) &= ~ibs_event_of(event)->engine->feature;
}

void ibs_start(struct event *event)
{
	struct ibs_event *ibs = ibs_event_of(event);

	/*
	 * An old Val would make another source's NMI take a false sample, so clear it before
	 * polling.
	 */
	ibs_disable(ibs->engine, 0);
	nmi_attach(&nmi_line, &ibs->source);
	arm(ibs, 0);
}

void ibs_stop(struct event *event)
{
	struct ibs_event *ibs = ibs_event_of(event);
	const uint64_t control = rdmsr(ibs->engine->control_msr);

	ibs_disable(ibs->engine, control);
	nmi_detach(&nmi_line, &ibs->source);

	/* 0 if a handler got in first and booked this period: then `control` is out of date. */
	const uint64_t armed = ONCE(event->period.armed);

	event->period.armed = 0;
	period_book(&event->period, min_u64(ibs->engine->count(&ibs_caps, control), armed));
	/*
	 * The write wiped this sample. Its NMI will count as late, and no other sample
	 * replaces it.
	 */
	if (armed && (control & ibs->engine->valid))
		period_due(&event->period);
}

uint64_t ibs_read(struct event *event)
{
	struct ibs_event *ibs = ibs_event_of(event);
	uint64_t booked;
	uint64_t unbooked;

	do {
		booked = ONCE(event->period.total);
		unbooked = min_u64(ibs->engine->count(&ibs_caps, rdmsr(ibs->engine->control_msr)),
		                   ONCE(event->period.armed));
	} while (booked != ONCE(event->period.total));
	/* From the tag until the op retires the count has rolled over and Val is still clear. */
	return ibs->highest_read = max_u64(ibs->highest_read, booked + unbooked);
}
