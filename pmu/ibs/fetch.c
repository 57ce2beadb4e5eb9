/* The fetch engine: what its handler captures. */
#include "pmu/ibs/ibs.h"

ALWAYS_INLINE void take_sample(struct ibs_event *ibs, const struct iret_frame *interrupted,
                               uint64_t control)
{
	const uint64_t linear = rdmsr(MSR_IBS_FETCH_LINEAR);
	const bool spurious = (ibs_caps.quirks & IBS_ERRATUM_1197) && !linear;

	if (spurious || FIELD_GET(IBS_FETCH_LATENCY, control) < ibs->request.least_latency) {
		ibs->event.discarded++;
		return;
	}
	struct sample *sample = ibs_begin_sample(ibs, interrupted, control);

	if (!sample)
		return;
	sample->words[IBS_FETCH_REG_LINEAR] = linear;
	if (control & IBS_FETCH_PHYSICAL_VALID)
		rdmsr_to(MSR_IBS_FETCH_PHYSICAL, &sample->words[IBS_FETCH_REG_PHYSICAL]);
	if (ibs_caps.features & IBS_CAP_FETCH_EXTENDED)
		rdmsr_to(MSR_IBS_FETCH_EXTENDED, &sample->words[IBS_FETCH_REG_EXTENDED]);
}

NMI_CODE static unsigned poll(struct nmi_source *source, const struct iret_frame *interrupted)
{
	struct ibs_event *ibs = CONTAINER_OF(source, struct ibs_event, source);
	const uint64_t control = rdmsr(MSR_IBS_FETCH_CTL);

	if (!(control & IBS_FETCH_VALID))
		return 0;
	if (ibs_book_sample(ibs, control))
		take_sample(ibs, interrupted, control);
	ibs_continue(ibs, control);
	return 1;
}

static void choose_handler(struct ibs_event *ibs)
{
	ibs->source.poll = poll;
}

static bool exact_ip(const struct event *event, const struct sample *sample, uint64_t *ip)
{
	(void)event;
	*ip = sample->words[IBS_FETCH_REG_LINEAR];
	return true;
}

static const struct pmu_ops ops = {IBS_COMMON_OPS, .exact_ip = exact_ip};

struct ibs_engine ibs_fetch_engine = {
        .pmu = {.name = "ibs_fetch", .formats = ibs_fetch_formats, .ops = &ops},
        .feature = IBS_CAP_FETCH,
        .control_msr = MSR_IBS_FETCH_CTL,
        .control2_msr = MSR_IBS_FETCH_CTL2,
        .enable = IBS_FETCH_ENABLE,
        .valid = IBS_FETCH_VALID,
        .period_bits = IBS_FETCH_MAX_COUNT,
        .registers = IBS_FETCH_REGISTERS,
        .request = ibs_fetch_request,
        .count = ibs_fetch_count,
        .choose_handler = choose_handler,
};
