/*
 * An event of either engine from open to close. Control and status share one register, and an NMI
 * can come between any two instructions here.
 */
#include "arch/x86/cpu/cpu.h"
#include "pmu/ibs/private.h"

#define EVENT_CYCLES 0x76
#define EVENT_RETIRED_OPS 0xc1

struct ibs_engine ibs_op_engine = {
        .pmu = {.name = "ibs_op", .formats = ibs_op_formats},
        .feature = IBS_CAP_OP,
        .control_msr = MSR_IBS_OP_CTL,
        .control2_msr = MSR_IBS_OP_CTL2,
        .enable = IBS_OP_ENABLE,
        .valid = IBS_OP_VALID,
        .period_bits = IBS_OP_MAX_COUNT | IBS_OP_MAX_COUNT_HIGH,
        .registers = IBS_OP_REGISTERS,
};

struct ibs_engine ibs_fetch_engine = {
        .pmu = {.name = "ibs_fetch", .formats = ibs_fetch_formats},
        .feature = IBS_CAP_FETCH,
        .control_msr = MSR_IBS_FETCH_CTL,
        .control2_msr = MSR_IBS_FETCH_CTL2,
        .enable = IBS_FETCH_ENABLE,
        .valid = IBS_FETCH_VALID,
        .period_bits = IBS_FETCH_MAX_COUNT,
        .registers = IBS_FETCH_REGISTERS,
};

static PER_CPU uint64_t engines_in_use; /* by their feature bits */

static struct ibs_event *ibs_event_of(struct event *event)
{
	return CONTAINER_OF(event, struct ibs_event, event);
}

static bool is_op(const struct event *event)
{
	return event->pmu == &ibs_op_engine.pmu;
}

static bool make_request(struct event *event, struct ibs_request *request, struct error *error)
{
	if (is_op(event))
		return ibs_op_request(&ibs_caps, &event->attr, request, &event->period, error);
	return ibs_fetch_request(&ibs_caps, &event->attr, request, &event->period, error);
}

static bool open_event(struct event *event, struct error *error)
{
	struct ibs_event *ibs = ibs_event_of(event);
	const struct ibs_engine *engine = ibs_engine_of(event);

	if (!make_request(event, &ibs->request, error))
		return false;
	if (event->attr.fixed_vector)
		return refuse(error, "IBS interrupts by NMI only");
	if (THIS_CPU(engines_in_use) & engine->feature)
		return refuse(error, "%s takes one event on a CPU, and has one", engine->pmu.name);
	THIS_CPU(engines_in_use) |= engine->feature;
	event->sampling = true;
	event->sample_words = engine->registers;
	ibs->source.poll = ibs_handler_for(ibs);
	return true;
}

static void close_event(struct event *event)
{
	THIS_CPU(engines_in_use) &= ~ibs_engine_of(event)->feature;
}

static void start(struct event *event)
{
	struct ibs_event *ibs = ibs_event_of(event);

	ibs->highest_read = 0; /* the total may have been reset */
	/* An old Val would make another source's NMI take a false sample. */
	ibs_disable(ibs_engine_of(event), 0);
	nmi_attach(&nmi_line, &ibs->source);
	ibs_arm(ibs);
}

/* The events in this control word that no handler has booked. */
static uint64_t unbooked(const struct event *event, uint64_t control)
{
	const uint64_t count = is_op(event) ? ibs_op_count(&ibs_caps, control)
	                                    : ibs_fetch_count(&ibs_caps, control);

	return min_u64(count, ONCE(event->period.armed));
}

static void stop(struct event *event)
{
	const struct ibs_engine *engine = ibs_engine_of(event);
	const uint64_t control = rdmsr(engine->control_msr);

	ibs_disable(engine, control);
	nmi_detach(&nmi_line, &ibs_event_of(event)->source);
	/* A handler got in first and booked this period, so `control` is out of date. */
	if (!ONCE(event->period.armed))
		return;
	period_book(&event->period, unbooked(event, control));
	event->period.armed = 0;
	/* The write wiped this sample. Its NMI will count as late, and none replaces it. */
	if (control & engine->valid)
		period_due(&event->period);
}

static uint64_t read_event(struct event *event)
{
	struct ibs_event *ibs = ibs_event_of(event);
	uint64_t booked;
	uint64_t total;

	do {
		booked = ONCE(event->period.total);
		total = booked + unbooked(event, rdmsr(ibs_engine_of(event)->control_msr));
	} while (booked != ONCE(event->period.total));
	/* From the tag until the op retires the count has rolled over and Val is still clear. */
	ibs->highest_read = max_u64(ibs->highest_read, total);
	return ibs->highest_read;
}

static bool exact_ip(const struct event *event, const struct sample *sample, uint64_t *ip)
{
	if (!is_op(event)) {
		*ip = sample->words[IBS_FETCH_REG_LINEAR];
		return true;
	}
	*ip = sample->words[IBS_OP_REG_RIP];
	return !(ibs_caps.features & IBS_CAP_RIP_INVALID) ||
	       !(sample->words[IBS_OP_REG_DATA] & IBS_DATA_RIP_INVALID);
}

/* The op engine counts cycles or dispatched ops. */
static bool stand_in(const struct event_route *route, struct event_attr *attr, struct error *error)
{
	const bool is_raw = route->kind == EVENT_RAW && !attr->alias;
	const bool ops = is_raw && route->config == EVENT_RETIRED_OPS;
	const bool cycles =
	        is_raw ? route->config == EVENT_CYCLES
	               : route->kind == EVENT_HARDWARE && route->config == HARDWARE_CYCLES;

	if (!ibs_op_engine.pmu.id)
		return refuse(error, "on AMD, precise sampling needs IBS's op engine");
	if (!ops && !cycles)
		return refuse(error, "on AMD only cycles and rc1 can be precise; ibs_op// samples "
		                     "loads and stores too");
	if (attr->precise_ip == EVENT_MOST_PRECISE)
		return refuse(error, "IBS goes up to :pp");
	attr->type = ibs_op_engine.pmu.id;
	attr->config = ops ? IBS_OP_COUNT_OPS : 0;
	return true;
}

const struct pmu_ops ibs_ops = {
        .stand_in = stand_in,
        .open = open_event,
        .start = start,
        .stop = stop,
        .read = read_event,
        .close = close_event,
        .exact_ip = exact_ip,
};
