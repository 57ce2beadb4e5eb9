/*
 * To hold an overflow's NMI back, the point masks the LVT entry until the overflow has happened,
 * and later sends that NMI itself.
 */
#include "tests/rig/sweep_point.h"

#include <inttypes.h>

#include "arch/x86/clock/wait.h"
#include "arch/x86/smp/apic.h"
#include "kernel/counting.h"
#include "kernel/experiment.h"
#include "kernel/test.h"
#include "nmi/nmi.h"
#include "tests/rig/probe.h"
#include "tests/rig/stepping.h"

#define WORK_NOPS 28
#define POLLS_PER_PERIOD 32
#define MOST_POLLS (100 * POLLS_PER_PERIOD)

struct point {
	const struct sweep_subject *subject;
	enum sweep_disturbance disturbance;
	struct event *events[SWEEP_MAX_SOURCES];
	uint64_t overflows[SWEEP_MAX_SOURCES], reads[SWEEP_MAX_SOURCES];
	uint64_t earlier_reads[SWEEP_MAX_SOURCES];
	struct nmi_counts before;
	unsigned held, foreign, raised; /* NMIs */
	bool premature;
};

#define for_each_source(i, point) for (size_t(i) = 0; (i) < (point)->subject->count; (i)++)
#define ASK(point, i, question) ((point)->subject->sources[i].question((point)->events[i]))

/*
 * A loop with no call can run from Zen4's loop buffer, and then fetches nothing. Long NOPs give the
 * fetch engine much to count, and an emulator little to do. And it is one loop for all callers,
 * since the speed of a short one depends on its alignment.
 */
__attribute__((noinline)) void sweep_work(uint64_t turns)
{
	uint64_t calls = turns * 2 / (WORK_NOPS + 4) + 1;

	asm volatile("jmp 2f\n"
	             "1: ret\n"
	             "2: call 1b; .rept %c1; .nops 8; .endr; sub $1, %0; jnz 2b"
	             : "+r"(calls)
	             : "i"(WORK_NOPS)
	             : "cc", "memory");
}

static void start_all(void *context)
{
	struct point *point = context;

	for_each_source(i, point)
		event_start(point->events[i]);
}

static void stop_all(void *context)
{
	struct point *point = context;

	for_each_source(i, point)
		event_stop(point->events[i]);
}

static void read_all(void *context)
{
	struct point *point = context;

	for_each_source(i, point)
		point->reads[i] = event_read(point->events[i]);
}

static void open_all(struct point *point)
{
	for_each_source(i, point) {
		struct event_attr attr = point->subject->sources[i].attr;

		attr.period = point->subject->periods[i];
		attr.ring_slots = 4;
		point->events[i] = open_or_fail(&attr, this_cpu_number(), NULL);
	}
	nmi_forget_late();
	point->before = nmi_counts_now();
}

static void close_all(const struct point *point)
{
	for_each_source(i, point)
		event_close(point->events[i]);
}

static uint64_t delivered(const struct point *point)
{
	return ONCE(THIS_CPU_POINTER(nmi_line)->delivered) - point->before.delivered;
}

static void mask_lvts(const struct point *point)
{
	for_each_source(i, point)
		apic_write(point->subject->sources[i].lvt, APIC_NMI | APIC_MASKED);
}

static void unmask_lvts(const struct point *point)
{
	for_each_source(i, point)
		if (!point->subject->sources[i].handler_unmasks || !point->held)
			apic_write(point->subject->sources[i].lvt, APIC_NMI);
}

static void send_nmi(struct point *point)
{
	send_nmi_to_self();
	point->raised++;
}

static void release_held(struct point *point)
{
	for (; point->held; point->held--)
		send_nmi(point);
}

/* Returns the turns that it spun. An NMI that got past the mask may have ended the period. */
static uint64_t spin_until_overflow(const struct point *point, size_t source)
{
	const uint64_t turns = point->subject->periods[source] / POLLS_PER_PERIOD / 2;
	uint64_t polls = 0;

	for (; !ASK(point, source, overflowed) && delivered(point) == point->raised; polls++) {
		REQUIRE(polls < MOST_POLLS, "%s does not overflow",
		        point->events[source]->pmu->name);
		sweep_work(turns);
	}
	return polls * turns;
}

/* An interrupt trails its overflow. */
static void let_interrupts_land(const struct point *point)
{
	spin(point->subject->periods[0] / 16);
}

static void overflow_and_hold(struct point *point)
{
	mask_lvts(point);
	for_each_source(i, point) {
		if (!ASK(point, i, enabled))
			continue;
		spin_until_overflow(point, i);
		point->overflows[i]++;
		point->held++;
	}
	let_interrupts_land(point);
	point->premature |= delivered(point) != point->raised;
	unmask_lvts(point);
}

static void await_nmi(const struct point *point)
{
	/* The overflow has happened, and on this CPU, so no other's stall is waited for. */
	REQUIRE(WAIT_UNTIL(delivered(point), INTERRUPT_TIMEOUT / 10), "%s raised no NMI",
	        point->events[0]->pmu->name);
}

static void overflow_for_real(struct point *point)
{
	if (!ASK(point, 0, enabled))
		return;
	spin_until_overflow(point, 0);
	await_nmi(point);
	point->overflows[0]++;
	point->raised++;
}

static void disturb(void *context)
{
	struct point *point = context;

	point->premature |= delivered(point) != point->raised;
	switch (point->disturbance) {
	case SWEEP_OVERFLOW:
		if (point->subject->count == 1) {
			overflow_for_real(point);
			break;
		}
		overflow_and_hold(point);
		release_held(point);
		break;
	case SWEEP_HELD_OVERFLOW:
		overflow_and_hold(point);
		break;
	case SWEEP_LATE_NMI:
		release_held(point);
		break;
	default:
		point->foreign++;
		send_nmi(point);
		break;
	}
}

/* Half a period is counted before a stop or a read, so that booking it twice shows. */
static void prepare(struct point *point, enum sweep_operation operation)
{
	const bool late = point->disturbance == SWEEP_LATE_NMI;

	if (operation != SWEEP_START || late)
		start_all(point);
	if (late)
		overflow_and_hold(point);
	else if (operation != SWEEP_START)
		sweep_work(point->subject->turns_to_first / 2);
	if (operation == SWEEP_READ)
		for_each_source(i, point)
			point->earlier_reads[i] = event_read(point->events[i]);
	if (operation != SWEEP_START)
		return;
	if (late) {
		stop_all(point);
		nmi_allow_late(0); /* stepping is slow, so keep the stop's allowance open */
	}
	for_each_source(i, point)
		if (point->disturbance == SWEEP_FOREIGN_NMI &&
		    point->subject->sources[i].leave_stale_overflow)
			point->subject->sources[i].leave_stale_overflow(point->events[i]);
}

/* Once every NMI is served, a source that was not stopped can give its next sample. */
static bool judge_running(const struct point *point, struct error *wrong)
{
	for_each_source(i, point) {
		const char *name = point->events[i]->pmu->name;

		if (!ASK(point, i, enabled))
			return refuse(wrong, "%s is left off", name);
		if (apic_read(point->subject->sources[i].lvt) & APIC_MASKED)
			return refuse(wrong, "%s is left with its interrupt masked", name);
	}
	return true;
}

static bool judge_source(const struct point *point, size_t i, struct error *wrong)
{
	const struct event *event = point->events[i];
	const char *name = event->pmu->name;
	const uint64_t samples = ring_count(&event->ring);
	const uint64_t period = event->period.length;
	const uint64_t total = event->period.total;
	/*
	 * Alone, a source counts little after its overflow. Among others it waits for the
	 * slowest.
	 */
	const uint64_t most = point->overflows[i] ? period + period * 7 / 16 : period;

	if (ASK(point, i, enabled))
		return refuse(wrong, "%s runs after the stop", name);
	if (samples > point->overflows[i])
		return refuse(wrong, "%s gave %" PRIu64 " samples for %" PRIu64 " overflows", name,
		              samples, point->overflows[i]);
	if (total < samples * period - samples * event->period.limits.min ||
	    (point->subject->count == 1 && total > most))
		return refuse(wrong, "%s booked %" PRIu64 " for %" PRIu64 " overflows of %" PRIu64,
		              name, total, point->overflows[i], period);
	return (point->earlier_reads[i] <= point->reads[i] && point->reads[i] <= total) ||
	       refuse(wrong, "%s read %" PRIu64 ", then %" PRIu64 ", and ended at %" PRIu64, name,
	              point->earlier_reads[i], point->reads[i], total);
}

static bool judge(const struct point *point, struct nmi_counts nmis, struct error *wrong)
{
	uint64_t samples = 0;

	for_each_source(i, point) {
		if (!judge_source(point, i, wrong))
			return false;
		samples += ring_count(&point->events[i]->ring);
	}
	if (nmis.delivered == point->raised &&
	    nmis.delivered == nmis.sample + nmis.late + nmis.unknown &&
	    nmis.unknown <= point->foreign && nmis.sample <= samples && (nmis.sample || !samples))
		return true;
	return refuse(wrong,
	              "%u NMIs (%u foreign) and %" PRIu64 " samples, but booked %" PRIu64
	              " delivered, %" PRIu64 " sample, %" PRIu64 " late, %" PRIu64 " unknown",
	              point->raised, point->foreign, samples, nmis.delivered, nmis.sample,
	              nmis.late, nmis.unknown);
}

struct sweep_outcome sweep_try(const struct sweep_subject *subject, enum sweep_operation operation,
                               enum sweep_disturbance disturbance, uint64_t boundary)
{
	static void (*const operations[])(void *) = {
	        [SWEEP_START] = start_all, [SWEEP_STOP] = stop_all, [SWEEP_READ] = read_all};
	struct point point = {.subject = subject, .disturbance = disturbance};
	struct sweep_outcome outcome = {0};

	open_all(&point);
	prepare(&point, operation);
	const uint64_t began = tsc_now();

	outcome.steps = step_through(operations[operation], boundary, disturb, &point);
	outcome.ticks = tsc_now() - began;
	release_held(&point);
	const bool runs_as_it_should =
	        operation == SWEEP_STOP || judge_running(&point, &outcome.wrong);

	stop_all(&point);
	const struct nmi_counts nmis = nmi_counts_since(point.before);

	if (runs_as_it_should)
		judge(&point, nmis, &outcome.wrong);
	test_planted_nmis(min_u64(nmis.unknown, point.foreign));
	for_each_source(i, &point) {
		outcome.overflows += point.overflows[i];
		outcome.counted[i] = point.events[i]->period.total;
	}
	outcome.late = point.foreign ? 0 : nmis.late;
	outcome.premature = point.premature;
	close_all(&point);
	return outcome;
}

/* It unmasks the entries at the same steps as a point that holds an NMI back. */
uint64_t sweep_time_overflow(const struct sweep_subject *subject, size_t source)
{
	struct point point = {.subject = subject, .held = 1};

	open_all(&point);
	event_start(point.events[source]);
	mask_lvts(&point);
	const uint64_t turns = spin_until_overflow(&point, source);

	let_interrupts_land(&point);
	unmask_lvts(&point);
	let_interrupts_land(&point);
	close_all(&point);
	point.held = 0;
	unmask_lvts(&point);
	let_interrupts_land(&point);
	return delivered(&point) ? UINT64_MAX : turns;
}

uint64_t sweep_time_nmi(const struct sweep_subject *subject)
{
	struct point point = {.subject = subject};

	open_all(&point);
	event_start(point.events[0]);
	spin_until_overflow(&point, 0);

	const uint64_t overflowed = tsc_now();

	await_nmi(&point);

	const uint64_t ticks = tsc_now() - overflowed;

	close_all(&point);
	nmi_settle();
	return ticks;
}
