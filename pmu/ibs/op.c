/* The op engine: what its handler captures. */
#include "pmu/ibs/ibs.h"

/* Reads only the registers that the sample filled. */
ALWAYS_INLINE void capture(uint64_t *words, uint64_t data3, uint64_t features)
{
	const uint64_t data = rdmsr(MSR_IBS_OP_DATA);

	words[IBS_OP_REG_DATA] = data;
	words[IBS_OP_REG_DATA3] = data3;
	if (!(features & IBS_CAP_RIP_INVALID) || likely(!(data & IBS_DATA_RIP_INVALID)))
		rdmsr_to(MSR_IBS_OP_RIP, &words[IBS_OP_REG_RIP]);
	if ((features & IBS_CAP_BRANCH_TARGET) && (data & IBS_DATA_BRANCH))
		rdmsr_to(MSR_IBS_OP_TARGET, &words[IBS_OP_REG_TARGET]);
	if (ibs_op_fills_data2(data3))
		rdmsr_to(MSR_IBS_OP_DATA2, &words[IBS_OP_REG_DATA2]);
	if (data3 & IBS_DATA3_LINEAR_VALID)
		rdmsr_to(MSR_IBS_OP_LINEAR, &words[IBS_OP_REG_LINEAR]);
	if (data3 & IBS_DATA3_PHYSICAL_VALID)
		rdmsr_to(MSR_IBS_OP_PHYSICAL, &words[IBS_OP_REG_PHYSICAL]);
	if (features & IBS_CAP_DATA4)
		rdmsr_to(MSR_IBS_OP_DATA4, &words[IBS_OP_REG_DATA4]);
}

ALWAYS_INLINE void take_sample(struct ibs_event *ibs, const struct iret_frame *interrupted,
                               uint64_t control)
{
	const uint64_t data3 = rdmsr(MSR_IBS_OP_DATA3);
	const uint64_t latency =
	        ibs_op_fills_data2(data3) ? FIELD_GET(IBS_DATA3_MISS_LATENCY, data3) : 0;

	if (latency < ibs->request.least_latency) {
		ibs->event.discarded++;
		return;
	}
	struct sample *sample = ibs_begin_sample(ibs, interrupted, control);

	if (sample)
		capture(sample->words, data3, ibs_caps.features);
}

NMI_CODE __attribute__((noinline)) static unsigned
serve(struct ibs_event *ibs, const struct iret_frame *interrupted, uint64_t control)
{
	if (ibs_book_sample(ibs, control))
		take_sample(ibs, interrupted, control);
	ibs_continue(ibs, control);
	return 1;
}

NMI_CODE static unsigned poll(struct nmi_source *source, const struct iret_frame *interrupted)
{
	const uint64_t control = rdmsr(MSR_IBS_OP_CTL);

	return control & IBS_OP_VALID
	               ? serve(CONTAINER_OF(source, struct ibs_event, source), interrupted, control)
	               : 0;
}

/* What every Zen from the second to the fifth has, of the features that the handler looks at. */
#define PLAIN_FEATURES (IBS_CAP_RIP_INVALID | IBS_CAP_BRANCH_TARGET)

/* The common case in one straight line: a whole period, and the same one next. */
NMI_CODE static unsigned poll_plain(struct nmi_source *source, const struct iret_frame *interrupted)
{
	struct ibs_event *ibs = CONTAINER_OF(source, struct ibs_event, source);
	const uint64_t control = rdmsr(MSR_IBS_OP_CTL);

	if (unlikely(!(control & IBS_OP_VALID)))
		return 0;
	if (unlikely(!event_is_mid_burst(&ibs->event) || !period_repeat(&ibs->event.period)))
		return serve(ibs, interrupted, control);
	ibs->event.burst_left--;
	struct sample *sample = ibs_begin_sample(ibs, interrupted, control);

	if (likely(sample))
		capture(sample->words, rdmsr(MSR_IBS_OP_DATA3), PLAIN_FEATURES);
	wrmsr(MSR_IBS_OP_CTL, ibs->arming | (control & ibs->request.carried));
	return 1;
}

static void choose_handler(struct ibs_event *ibs)
{
	const bool plain = (ibs_caps.features & (PLAIN_FEATURES | IBS_CAP_DATA4 | IBS_CAP_CTL2)) ==
	                           PLAIN_FEATURES &&
	                   !(ibs_caps.quirks & (IBS_ERRATUM_420 | IBS_ERRATUM_718)) &&
	                   !ibs->request.least_latency;

	ibs->source.poll = plain ? poll_plain : poll;
}

static bool exact_ip(const struct event *event, const struct sample *sample, uint64_t *ip)
{
	(void)event;
	*ip = sample->words[IBS_OP_REG_RIP];
	return !(ibs_caps.features & IBS_CAP_RIP_INVALID) ||
	       !(sample->words[IBS_OP_REG_DATA] & IBS_DATA_RIP_INVALID);
}

static const struct pmu_ops ops = {IBS_COMMON_OPS, .exact_ip = exact_ip};

struct ibs_engine ibs_op_engine = {
        .pmu = {.name = "ibs_op", .formats = ibs_op_formats, .ops = &ops},
        .feature = IBS_CAP_OP,
        .control_msr = MSR_IBS_OP_CTL,
        .control2_msr = MSR_IBS_OP_CTL2,
        .enable = IBS_OP_ENABLE,
        .valid = IBS_OP_VALID,
        .period_bits = IBS_OP_MAX_COUNT | IBS_OP_MAX_COUNT_HIGH,
        .registers = IBS_OP_REGISTERS,
        .request = ibs_op_request,
        .count = ibs_op_count,
        .choose_handler = choose_handler,
};
