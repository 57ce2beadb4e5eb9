/*
 * Taking a sample from either engine, and re-arming it. There is one rule, poll(). The common CPUs
 * get copies of it in which their features are constants.
 */
#include "pmu/ibs/private.h"

#define CONTROL2_DISABLE IBS_OP2_DISABLE /* the same bit for fetch */

struct manner {
	const struct ibs_engine *engine;
	uint32_t features, quirks;
	bool ip_only;
	bool heeds_attr; /* it looks there for ip_only, and for a latency filter */
};

ALWAYS_INLINE struct manner manner_of(const struct ibs_engine *engine)
{
	return (struct manner){.engine = engine,
	                       .features = ibs_caps.features,
	                       .quirks = ibs_caps.quirks,
	                       .heeds_attr = true};
}

ALWAYS_INLINE bool is_op(struct manner manner)
{
	return manner.engine == &ibs_op_engine;
}

ALWAYS_INLINE void disable(struct manner manner, uint64_t control)
{
	const struct ibs_engine *engine = manner.engine;

	if (manner.features & IBS_CAP_CTL2)
		wrmsr(engine->control2_msr, CONTROL2_DISABLE);
	/* Erratum 420: clearing En first can raise an interrupt that never clears. */
	if ((manner.quirks & IBS_ERRATUM_420) && (control & engine->enable))
		wrmsr(engine->control_msr, engine->enable);
	wrmsr(engine->control_msr, 0);
}

void ibs_disable(const struct ibs_engine *engine, uint64_t control)
{
	disable(manner_of(engine), control);
}

ALWAYS_INLINE void choose_arming(struct ibs_event *ibs, struct manner manner)
{
	const uint64_t period = period_next(&ibs->event.period);

	ibs->arming = ibs->request.control | (is_op(manner) ? ibs_op_period_field(period)
	                                                    : ibs_fetch_period_field(period));
}

ALWAYS_INLINE void arm(const struct ibs_event *ibs, struct manner manner, uint64_t carried)
{
	/* At a start too: the sample that a stop wiped has left its bits. */
	if (is_op(manner) && (manner.quirks & IBS_ERRATUM_718))
		wrmsr(MSR_IBS_OP_DATA3, 0);
	wrmsr(manner.engine->control_msr, ibs->arming | carried);
	if (manner.features & IBS_CAP_CTL2)
		wrmsr_from(manner.engine->control2_msr, &ibs->request.control2);
}

void ibs_arm(struct ibs_event *ibs)
{
	const struct manner manner = manner_of(ibs_engine_of(&ibs->event));

	choose_arming(ibs, manner);
	arm(ibs, manner, 0);
}

ALWAYS_INLINE void rearm(const struct ibs_event *ibs, struct manner manner, uint64_t control)
{
	if (manner.features & IBS_CAP_CTL2)
		wrmsr(manner.engine->control2_msr, CONTROL2_DISABLE);
	if (!is_op(manner) && (manner.quirks & IBS_QUIRK_FETCH_ENABLE_EDGE))
		wrmsr(MSR_IBS_FETCH_CTL, ibs->arming & ~IBS_FETCH_ENABLE);
	arm(ibs, manner, control & ibs->request.carried);
}

/* Books the piece that has ended and chooses the next. True if a sample is due. */
ALWAYS_INLINE bool end_piece(struct ibs_event *ibs, struct manner manner, uint64_t control)
{
	struct period *period = &ibs->event.period;

	/* Between the two writes for erratum 420, Val can come up again with no period behind it.
	 */
	if ((manner.quirks & IBS_ERRATUM_420) && !(control & manner.engine->period_bits))
		return false;
	if (likely(period_repeat(period)))
		return true;
	compiler_barrier(); /* else the loads below are hoisted into the short cut */
	period_book(period, period->armed);

	const bool due = period->armed && period_due(period);

	choose_arming(ibs, manner);
	return due;
}

/* The slot's words, with the control word filled in. NULL if the ring is full. */
ALWAYS_INLINE uint64_t *begin_sample(struct ibs_event *ibs, const struct iret_frame *interrupted,
                                     uint64_t control)
{
	struct sample *sample = event_begin_sample(&ibs->event, &nmi_line, interrupted);

	if (unlikely(!sample))
		return NULL;
	sample->words[0] = control;
	return sample->words;
}

/* The registers that OpData3 says are filled. */
ALWAYS_INLINE void capture_memory(uint64_t *words, uint64_t data3, uint32_t features)
{
	if (!(data3 & (IBS_DATA3_LOAD | IBS_DATA3_STORE | IBS_DATA3_LINEAR_VALID |
	               IBS_DATA3_PHYSICAL_VALID)))
		return;
	if (ibs_op_fills_data2(features, data3))
		rdmsr_to(MSR_IBS_OP_DATA2, &words[IBS_OP_REG_DATA2]);
	if (data3 & IBS_DATA3_LINEAR_VALID)
		rdmsr_to(MSR_IBS_OP_LINEAR, &words[IBS_OP_REG_LINEAR]);
	if (data3 & IBS_DATA3_PHYSICAL_VALID)
		rdmsr_to(MSR_IBS_OP_PHYSICAL, &words[IBS_OP_REG_PHYSICAL]);
}

/* Like the next, it reads only the registers that the sample filled. */
ALWAYS_INLINE void take_op(struct ibs_event *ibs, struct manner manner,
                           const struct iret_frame *interrupted, uint64_t control)
{
	/* The hardware filters latencies in steps, and software does the rest. */
	const bool sifts = manner.heeds_attr && ibs->request.least_latency;
	uint64_t data3 = sifts ? rdmsr(MSR_IBS_OP_DATA3) : 0;

	if (sifts && ibs_op_miss_latency(data3) < ibs->request.least_latency) {
		ibs->event.discarded++;
		return;
	}
	uint64_t *words = begin_sample(ibs, interrupted, control);

	if (unlikely(!words))
		return;
	const uint32_t data_high = rdmsr_to(MSR_IBS_OP_DATA, &words[IBS_OP_REG_DATA]).high;

	if (!(manner.features & IBS_CAP_RIP_INVALID) ||
	    likely(!(data_high & IBS_DATA_RIP_INVALID >> 32)))
		rdmsr_to(MSR_IBS_OP_RIP, &words[IBS_OP_REG_RIP]);
	/* The other words stay 0, as the ring began: no access, and no target. */
	if (manner.ip_only || (manner.heeds_attr && ibs->event.attr.ip_only))
		return;
	if ((manner.features & IBS_CAP_BRANCH_TARGET) && (data_high & IBS_DATA_BRANCH >> 32))
		rdmsr_to(MSR_IBS_OP_TARGET, &words[IBS_OP_REG_TARGET]);
	if (sifts)
		words[IBS_OP_REG_DATA3] = data3;
	else
		data3 = rdmsr_to(MSR_IBS_OP_DATA3, &words[IBS_OP_REG_DATA3]).low;
	capture_memory(words, data3, manner.features);
	if (manner.features & IBS_CAP_DATA4)
		rdmsr_to(MSR_IBS_OP_DATA4, &words[IBS_OP_REG_DATA4]);
}

ALWAYS_INLINE void take_fetch(struct ibs_event *ibs, struct manner manner,
                              const struct iret_frame *interrupted, uint64_t control)
{
	const uint64_t linear = rdmsr(MSR_IBS_FETCH_LINEAR);
	const bool spurious = (manner.quirks & IBS_ERRATUM_1197) && !linear;

	if (spurious || FIELD_GET(IBS_FETCH_LATENCY, control) < ibs->request.least_latency) {
		ibs->event.discarded++;
		return;
	}
	uint64_t *words = begin_sample(ibs, interrupted, control);

	if (!words)
		return;
	words[IBS_FETCH_REG_LINEAR] = linear;
	if (control & IBS_FETCH_PHYSICAL_VALID)
		rdmsr_to(MSR_IBS_FETCH_PHYSICAL, &words[IBS_FETCH_REG_PHYSICAL]);
	if (manner.features & IBS_CAP_FETCH_EXTENDED)
		rdmsr_to(MSR_IBS_FETCH_EXTENDED, &words[IBS_FETCH_REG_EXTENDED]);
}

ALWAYS_INLINE unsigned poll(struct ibs_event *ibs, const struct iret_frame *interrupted,
                            struct manner manner)
{
	const uint64_t control = rdmsr(manner.engine->control_msr);

	if (unlikely(!(control & (is_op(manner) ? IBS_OP_VALID : IBS_FETCH_VALID))))
		return 0;
	if (end_piece(ibs, manner, control)) {
		if (is_op(manner))
			take_op(ibs, manner, interrupted, control);
		else
			take_fetch(ibs, manner, interrupted, control);
	}
	if (likely(event_may_rearm(&ibs->event))) {
		rearm(ibs, manner, control);
	} else {
		ibs->event.period.armed = 0;
		disable(manner, control);
	}
	return 1;
}

#define HANDLER(name, ...)                                                                       \
	NMI_CODE static unsigned name(struct nmi_source *source, const struct iret_frame *frame) \
	{                                                                                        \
		return poll(CONTAINER_OF(source, struct ibs_event, source), frame, __VA_ARGS__); \
	}

/* Of the features and quirks that an op's handler looks at, those of Zen1 to Zen5, and of Zen6. */
#define ZEN_FEATURES (IBS_CAP_RIP_INVALID | IBS_CAP_BRANCH_TARGET)
#define ZEN6_FEATURES (ZEN_FEATURES | IBS_CAP_CTL2 | IBS_CAP_STREAMING_STORE)
#define OP_FEATURES (ZEN6_FEATURES | IBS_CAP_DATA4)
#define OP_QUIRKS (IBS_ERRATUM_420 | IBS_ERRATUM_718)

HANDLER(poll_fetch, manner_of(&ibs_fetch_engine))
HANDLER(poll_op, manner_of(&ibs_op_engine))
HANDLER(poll_zen_op, (struct manner){.engine = &ibs_op_engine, .features = ZEN_FEATURES})
HANDLER(poll_zen_ip,
        (struct manner){.engine = &ibs_op_engine, .features = ZEN_FEATURES, .ip_only = true})
HANDLER(poll_zen6_op, (struct manner){.engine = &ibs_op_engine, .features = ZEN6_FEATURES})

nmi_poll *ibs_handler_for(const struct ibs_event *ibs)
{
	if (ibs_engine_of(&ibs->event) == &ibs_fetch_engine)
		return poll_fetch;
	if ((ibs_caps.quirks & OP_QUIRKS) || ibs->request.least_latency)
		return poll_op;
	if ((ibs_caps.features & OP_FEATURES) == ZEN_FEATURES)
		return ibs->event.attr.ip_only ? poll_zen_ip : poll_zen_op;
	if ((ibs_caps.features & OP_FEATURES) == ZEN6_FEATURES && !ibs->event.attr.ip_only)
		return poll_zen6_op;
	return poll_op;
}
