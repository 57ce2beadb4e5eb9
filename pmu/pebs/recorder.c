/* An event of PEBS from open to close. All of a CPU's share one buffer. */
#include <inttypes.h>

#include "arch/x86/cpu/cpu.h"
#include "arch/x86/cpu/msr.h"
#include "arch/x86/memory/memory.h"
#include "pmu/pebs/private.h"

#define STATUS_ARCH_PEBS BIT(54)

const struct pebs_caps *pebs_caps_of(unsigned cpu)
{
	return &PER_CPU_POINTER(pebs_unit, cpu)->caps;
}

const struct pebs_caps *pebs_caps(void)
{
	return &this_pebs_unit()->caps;
}

uint64_t pebs_status_bit(void)
{
	return is_architectural(this_pebs_unit()) ? STATUS_ARCH_PEBS : STATUS_INTEL_BUFFER;
}

static bool wanted(const struct event *event)
{
	return pebs_is_wanted(pebs_caps(), &event->attr, &event->route);
}

static bool check_neighbours(const struct pebs_unit *unit, const struct pebs_event *request,
                             struct error *error)
{
	const bool is_latency = request->latency_threshold;

	if (is_latency && unit->latency_users &&
	    unit->latency_threshold != request->latency_threshold)
		return refuse(error, "a CPU has one ldlat, and another event has set it to %u",
		              unit->latency_threshold);
	if (unit->caps.model->loads_record_alone && unit->users &&
	    (is_latency || unit->latency_users))
		return refuse(error,
		              "on this core no other precise event can run beside load latency");
	return true;
}

static void close_recording(struct counter *counter)
{
	struct pebs_unit *unit = this_pebs_unit();
	struct recording *recording = counter->recording;

	if (recording->helper)
		event_close(recording->helper);
	unit->latency_users -= recording->request.latency_threshold != 0;
	if (!--unit->users)
		pebs_buffer_close(unit);
	memory_return(recording, sizeof(*recording));
}

/* Golden Cove gives a load's source only while a second event counts. */
static bool prepare_load_latency(struct pebs_unit *unit, struct recording *recording,
                                 struct error *error)
{
	const struct event_attr helper = {.type = EVENT_TYPE_RAW,
	                                  .config = unit->caps.model->loads_helper};

	unit->latency_users++;
	unit->latency_threshold = recording->request.latency_threshold;
	if (!wrmsr_guarded(MSR_PEBS_LD_LAT, unit->latency_threshold))
		return refuse(error, "MSR_PEBS_LD_LAT_THRESHOLD does not take %u",
		              unit->latency_threshold);
	if (!helper.config)
		return true;
	recording->helper = event_open(&helper, this_cpu_number(), NULL, error);
	return recording->helper;
}

static bool open_recording(struct counter *counter, struct error *error)
{
	struct pebs_unit *unit = this_pebs_unit();
	struct event *event = &counter->event;
	struct pebs_event request;

	if (!pebs_event_encode(&unit->caps, &this_counter_unit()->caps, &event->attr, &event->route,
	                       &request, error) ||
	    !check_neighbours(unit, &request, error))
		return false;
	if (is_architectural(unit) && request.period > INT32_MAX)
		return refuse(error, "architectural PEBS takes a period of up to %d", INT32_MAX);

	struct recording *recording = memory_borrow(sizeof(*recording));

	if (!recording || (!unit->users && !pebs_buffer_open(unit, error))) {
		memory_return(recording, sizeof(*recording));
		return refuse(error, "no memory for the PEBS buffer");
	}
	unit->users++;
	*recording = (struct recording){.request = request, .counter = counter};
	counter->recording = recording;
	counter->code = request.code;
	if (request.groups && !is_architectural(unit))
		counter->code.config |= SELECT_INTEL_ADAPTIVE;
	if (event->attr.alias)
		event->attr.config = request.code.config;
	event->attr.period = request.period;
	event->sample_words = request.memory ? MEMORY_WORDS : 0;
	counter->ip_is_exact = pebs_is_exact(&unit->caps);
	if (!request.latency_threshold || prepare_load_latency(unit, recording, error))
		return true;
	close_recording(counter);
	return false;
}

/*
 * Outside the handler, the buffer is drained between these two. Other counters run on, and an
 * interrupt that comes meanwhile leaves the records to the code that it interrupted.
 */
static uint64_t hold(struct pebs_unit *unit)
{
	const uint64_t held = counters_enabled() & unit->running;

	counters_enable(counters_enabled() & ~held);
	ONCE(unit->busy) = true;
	compiler_barrier();
	pebs_drain(unit, tsc_now());
	return held;
}

static void release(struct pebs_unit *unit, uint64_t held)
{
	compiler_barrier();
	ONCE(unit->busy) = false;
	if (held)
		counters_enable(counters_enabled() | held);
}

static void start(struct counter *counter)
{
	struct pebs_unit *unit = this_pebs_unit();
	struct recording *recording = counter->recording;

	if (recording->helper)
		event_start(recording->helper);

	const uint64_t held = hold(unit);

	recording->arming = pebs_arming_events(&unit->caps, counter->number);
	unit->recordings[counter->number] = recording;
	unit->running |= BIT(counter->number);
	pebs_configure(unit);
	release(unit, held);
}

static void stop(struct counter *counter)
{
	struct pebs_unit *unit = this_pebs_unit();
	const struct recording *recording = counter->recording;
	const uint64_t held = hold(unit);

	unit->running &= ~BIT(counter->number);
	pebs_configure(unit);
	if (!unit->running)
		counters_clear_status(pebs_status_bit());
	release(unit, held);
	if (recording->helper)
		event_stop(recording->helper);
}

static uint64_t read_total(struct counter *counter)
{
	struct pebs_unit *unit = this_pebs_unit();
	const uint64_t held = hold(unit);
	const uint64_t total = counter->event.period.total;

	release(unit, held);
	return total;
}

/* An event that may not go on has its counter put past the wrap, where it counts and is silent. */
NMI_CODE static void serve(void)
{
	struct pebs_unit *unit = this_pebs_unit();

	if (unit->busy || !unit->running)
		return;

	const struct event *any = &unit->recordings[__builtin_ctzll(unit->running)]->counter->event;

	pebs_drain(unit, any->attr.fixed_vector ? THIS_CPU(irq_line).entry_tsc
	                                        : THIS_CPU(nmi_line).entry_tsc);
	for_each_bit(number, unit->running) {
		struct counter *counter = unit->recordings[number]->counter;

		if (likely(event_may_rearm(&counter->event)))
			continue;
		counter->booked = 1;
		wrmsr(counter->value_msr, 1);
	}
}

const struct counter_recorder pebs_recorder = {
        .wanted = wanted,
        .open = open_recording,
        .close = close_recording,
        .start = start,
        .stop = stop,
        .read = read_total,
        .serve = serve,
};

const struct pebs_event *pebs_event_of(const struct event *event)
{
	const struct recording *recording =
	        event->pmu->kind == PMU_CORE ? counter_of(event)->recording : NULL;

	return recording ? &recording->request : NULL;
}

static const uint64_t *memory_words(const struct event *event, const struct sample *sample)
{
	return sample->words + event->sample_words - MEMORY_WORDS;
}

uint64_t pebs_sample_address(const struct event *event, const struct sample *sample)
{
	return memory_words(event, sample)[WORD_ADDRESS];
}

struct pebs_access pebs_sample_access(const struct event *event, const struct sample *sample)
{
	const uint64_t *words = memory_words(event, sample);

	return pebs_access_decode(pebs_caps_of(event->cpu)->model, pebs_event_of(event)->memory,
	                          words[WORD_SOURCE], words[WORD_LATENCY]);
}
