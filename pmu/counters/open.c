/* Giving an event its counter, and taking it back. */
#include <inttypes.h>

#include "arch/x86/cpu/msr.h"
#include "pmu/counters/private.h"
#include "pmu/counters/pure/placement.h"

static struct counter_payload *payloads;

void counter_add_payload(struct counter_payload *payload)
{
	payload->next = payloads;
	payloads = payload;
}

static bool open_payload(struct counter *counter, struct error *error)
{
	const size_t recorded_words = counter->event.sample_words;

	for (const struct counter_payload *kind = payloads; kind; kind = kind->next) {
		if (!kind->wanted(&counter->event.attr))
			continue;
		if (counter->payload)
			return refuse(error,
			              "a sample holds one kind of record, and this asks for two");
		if (!kind->open(counter, error))
			return false;
		counter->payload = kind;
		counter->event.sample_words += recorded_words;
	}
	return true;
}

void counters_set_recorder(const struct counter_recorder *recorder, uint64_t status)
{
	this_driver()->recorder = recorder;
	this_driver()->recorder_status = status;
}

static bool encode(const struct counter_driver *driver, struct counter *counter,
                   struct error *error)
{
	const struct event *event = &counter->event;

	if (driver->recorder && driver->recorder->wanted(event))
		return driver->recorder->open(counter, error);
	if (event->attr.batch)
		return refuse(error, "batch is for a precise event");
	return counter_event_encode(&driver->unit.caps, &event->route, event->attr.config1,
	                            &counter->code, error);
}

/* The limits must hold on every counter that the event can be moved to. */
static bool set_period(const struct counter_caps *caps, struct counter *counter,
                       struct error *error)
{
	struct event *event = &counter->event;
	struct period_limits limits = {.min = counter->code.min_period,
	                               .max = event->attr.longest_arming ?: INT64_MAX,
	                               .step = counter->code.period_step};

	for_each_bit(number, counter->code.counters)
		limits.max = min_u64(limits.max,
		                     align_down(counter_max_period(caps, number), limits.step));
	event->sampling = event->attr.period;
	if (reloads_itself(counter) && event->attr.period > limits.max)
		return refuse(error, "a precise event takes a period of up to %" PRIu64,
		              limits.max);
	if (event->sampling)
		return period_init(&event->period, limits, event->attr.period, event->pmu->name,
		                   error);
	period_init_counting(&event->period, limits);
	return true;
}

static uint32_t lvt_of(const struct event *event)
{
	return event->attr.fixed_vector ? VECTOR_TIMED : APIC_NMI;
}

static struct interrupt_line *line_of(const struct event *event)
{
	return event->attr.fixed_vector ? &irq_line : &nmi_line;
}

static bool has_sampling_event(const struct counter_driver *driver)
{
	for_each_bit(number, driver->unit.usable)
		if (driver->holders[number] && driver->holders[number]->event.sampling)
			return true;
	return false;
}

static void seat(struct counter_driver *driver, struct counter *counter, unsigned number)
{
	counter->number = number;
	counter->value_msr = counter_value_msr(&driver->unit.caps, number);
	counter->value_mask = counter_value_mask(&driver->unit.caps, number);
	counter->sign_in_high_half = (counter->value_mask + 1) >> 33;
	counter->rdpmc_index = counter_rdpmc_index(number);
	driver->holders[number] = counter;
}

static bool refuse_crowd(const struct counter_driver *driver, const struct counter *counter,
                         size_t others, struct error *error)
{
	const uint64_t own = counter->code.counters & driver->unit.usable;

	return refuse(error,
	              "it does not fit beside the %zu events before it: it can use %d of the %d "
	              "general and %d of the %d fixed counters of %s%s",
	              others, __builtin_popcountll(own & GENERAL_COUNTERS),
	              __builtin_popcountll(driver->unit.usable & GENERAL_COUNTERS),
	              __builtin_popcountll(own & FIXED_COUNTERS),
	              __builtin_popcountll(driver->unit.usable & FIXED_COUNTERS),
	              counter->event.pmu->name,
	              driver->unit.survey.held ? ", and firmware holds others" : "");
}

static struct placement wish_of(const struct counter *counter)
{
	const bool movable = counter->event.state == EVENT_OFF;

	return (struct placement){.counters =
	                                  movable ? counter->code.counters : BIT(counter->number),
	                          .paired = counter->code.paired};
}

/* Finds a counter for the event, moving those that are off if that helps. */
static bool place(struct counter_driver *driver, struct counter *newcomer, struct error *error)
{
	struct counter *counters[COUNTER_NUMBERS];
	struct placement wishes[COUNTER_NUMBERS];
	size_t count = 0;

	for_each_bit(number, driver->unit.usable)
		if (driver->holders[number] && driver->holders[number] != newcomer)
			counters[count++] = driver->holders[number];
	counters[count++] = newcomer;
	for (size_t i = 0; i < count; i++)
		wishes[i] = wish_of(counters[i]);
	if (!counters_place(wishes, count, driver->unit.usable))
		return refuse_crowd(driver, newcomer, count - 1, error);
	for_each_bit(number, driver->unit.usable)
		if (driver->holders[number] && driver->holders[number]->event.state == EVENT_OFF)
			driver->holders[number] = NULL;
	for (size_t i = 0; i < count; i++)
		seat(driver, counters[i], wishes[i].chosen);
	return true;
}

void counter_pin(struct event *event)
{
	own_counter(event)->code.counters = BIT(own_counter(event)->number);
}

static bool take_extra_register(struct counter_driver *driver, struct counter *counter,
                                unsigned index, uint32_t msr, struct error *error)
{
	if (!wrmsr_guarded(msr, counter->code.response))
		return refuse(error, "%s does not take the value 0x%" PRIx64 " in MSR 0x%" PRIx32,
		              driver->unit.caps.pmu_name, counter->code.response, msr);
	driver->extra_holders[index] = counter;
	return true;
}

/* Each response register has an event of its own, so the event follows the register. */
static bool take_offcore_register(struct counter_driver *driver, struct counter *counter,
                                  struct error *error)
{
	const struct counter_model *model = driver->unit.caps.model;
	struct counter_event *code = &counter->code;
	unsigned index = 0;

	for (; index < OFFCORE_REGISTERS && model->offcore_events[index]; index++) {
		const uint64_t counters =
		        model->offcore_by_counter ? code->counters & BIT(index) : code->counters;

		if (driver->extra_holders[index] || (model->offcore_by_counter && !counters))
			continue;
		code->config = (code->config & ~SELECT_CODE) | model->offcore_events[index];
		code->counters = counters;
		return take_extra_register(driver, counter, index, model->offcore_msr + index,
		                           error);
	}
	return refuse(error, "it does not fit: %s has %u offcore response registers",
	              driver->unit.caps.pmu_name, index);
}

static bool take_extra(struct counter_driver *driver, struct counter *counter, struct error *error)
{
	if (counter->code.offcore)
		return take_offcore_register(driver, counter, error);
	if (!counter->code.frontend)
		return true;
	if (driver->extra_holders[OFFCORE_REGISTERS])
		return refuse(error, "it does not fit: %s has one front-end register",
		              driver->unit.caps.pmu_name);
	return take_extra_register(driver, counter, OFFCORE_REGISTERS, MSR_INTEL_FRONTEND, error);
}

static void give_back(struct counter_driver *driver, struct counter *counter)
{
	if (counter->payload)
		counter->payload->close(counter);
	if (reloads_itself(counter))
		driver->recorder->close(counter);
	if (driver->holders[counter->number] == counter)
		driver->holders[counter->number] = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(driver->extra_holders); i++)
		if (driver->extra_holders[i] == counter)
			driver->extra_holders[i] = NULL;
}

static bool check_line(const struct counter_driver *driver, const struct event *event,
                       struct error *error)
{
	if (event->sampling && has_sampling_event(driver) && driver->lvt != lvt_of(event))
		return refuse(error,
		              "the counters share one interrupt: an NMI or a vector, not both");
	return true;
}

bool counter_open(struct event *event, struct error *error)
{
	struct counter_driver *driver = this_driver();
	struct counter *counter = own_counter(event);

	if (!encode(driver, counter, error))
		return false;
	if (event->attr.counters)
		counter->code.counters &= event->attr.counters;
	if (!open_payload(counter, error) || !set_period(&driver->unit.caps, counter, error) ||
	    !check_line(driver, event, error) || !take_extra(driver, counter, error) ||
	    !place(driver, counter, error)) {
		give_back(driver, counter);
		return false;
	}
	if (event->sampling) {
		driver->lvt = lvt_of(event);
		counters_set_sampling(driver, driver->sampling);
		nmi_attach(line_of(event), &driver->line.source);
	}
	return true;
}

void counter_close(struct event *event)
{
	struct counter_driver *driver = this_driver();

	give_back(driver, own_counter(event));
	if (!event->sampling)
		return;
	counters_set_sampling(driver, driver->sampling);
	if (!has_sampling_event(driver)) {
		nmi_detach(line_of(event), &driver->line.source);
		apic_write(APIC_LVT_PERFORMANCE, APIC_NMI | APIC_MASKED);
	}
}
