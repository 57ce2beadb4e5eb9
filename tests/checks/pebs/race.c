/* An NMI at every instruction of starting, stopping and draining a precise event. */
#include <inttypes.h>

#include "arch/x86/clock/wait.h"
#include "arch/x86/cpu/symbols.h"
#include "arch/x86/smp/watchdog.h"
#include "kernel/test.h"
#include "tests/rig/pebs_records.h"
#include "tests/rig/probe.h"
#include "tests/rig/stepping.h"

#define LONG_PERIOD 0x1000000
#define MOST_STEPPING 100000 /* events that one stepped operation may count */
#define TRIES 3              /* an SMI or a hypervisor can spoil one */

enum operation {
	START,
	STOP,
	DRAIN,
	OPERATIONS
};

struct point {
	struct event *event;
	/* A record waits in the buffer from before, and the NMI at the boundary is its own. */
	bool late;
	uint64_t read;
};

static void start(void *context)
{
	event_start(((struct point *)context)->event);
}

static void stop(void *context)
{
	event_stop(((struct point *)context)->event);
}

static void drain(void *context)
{
	struct point *point = context;

	point->read = event_read(point->event);
}

static void (*const operations[])(void *) = {[START] = start, [STOP] = stop, [DRAIN] = drain};
static const char *const operation_names[] = {
        [START] = "start", [STOP] = "stop", [DRAIN] = "drain"};

static void disturb(void *context)
{
	(void)context;
	send_nmi_to_self();
}

static void hold_a_record(const struct event *event)
{
	const uint64_t turns = pebs_turns_for(&event->attr, event->period.length / 16);

	apic_write(APIC_LVT_PERFORMANCE, APIC_NMI | APIC_MASKED);
	for (unsigned step = 0; !pebs_buffer().written; step++) {
		REQUIRE(step < 64, "no record comes in four periods");
		pebs_loop(turns);
	}
	pebs_loop(turns); /* the masked interrupt trails its record */
}

static bool is_running(const struct event *event)
{
	return (rdmsr(MSR_INTEL_GLOBAL_CONTROL) & BIT(counter_of(event)->number)) &&
	       !(apic_read(APIC_LVT_PERFORMANCE) & APIC_MASKED);
}

static bool judge(const struct point *point, struct nmi_counts nmis, struct error *wrong)
{
	const struct event *event = point->event;
	const uint64_t samples = ring_count(&event->ring), total = event->period.total;

	if (samples != point->late)
		return refuse(wrong, "%" PRIu64 " samples for %d records", samples, point->late);
	if (total / event->period.length != samples || point->read > total)
		return refuse(wrong,
		              "read %" PRIu64 " and booked %" PRIu64 " for %" PRIu64
		              " periods of %" PRIu64,
		              point->read, total, samples, event->period.length);
	if (pebs_buffer().written ||
	    (rdmsr(MSR_INTEL_GLOBAL_CONTROL) & BIT(counter_of(event)->number)))
		return refuse(wrong, "it runs, or has records left, after the stop");
	return nmis.unknown <= !point->late || refuse(wrong, "its own NMI was booked as unknown");
}

/* Returns the steps that the operation took. */
static uint64_t try_point(struct event_attr attr, enum operation operation, bool late,
                          uint64_t boundary, struct error *wrong)
{
	struct point point = {.event = open_here(attr), .late = late};

	*wrong = (struct error){0};
	nmi_forget_late();
	if (operation != START)
		event_start(point.event);
	if (late)
		hold_a_record(point.event);

	const struct nmi_counts before = nmi_counts_now();
	const uint64_t steps = step_through(operations[operation], boundary, disturb, &point);
	const bool left_off = operation != STOP && !is_running(point.event);

	event_stop(point.event);

	const struct nmi_counts nmis = nmi_counts_since(before);

	if (left_off)
		refuse(wrong, "it is left off, or with its interrupt masked");
	else
		judge(&point, nmis, wrong);
	test_planted_nmis(nmis.unknown);
	event_close(point.event);
	watchdog_feed();
	return steps;
}

/* Stepping must count well under a period, or records come unasked. */
static uint64_t choose_period(void)
{
	struct point point = {.event = open_here(pebs_loop_attr(LONG_PERIOD))};

	step_through(start, STEP_NEVER, disturb, &point);
	step_through(drain, STEP_NEVER, disturb, &point);
	step_through(stop, STEP_NEVER, disturb, &point);

	const uint64_t counted = event_read(point.event);

	event_close(point.event);
	if (counted > MOST_STEPPING)
		test_skip("single-stepping is too slow here: it counts %" PRIu64 " events",
		          counted);
	return align_up(4 * counted + 1024, 64);
}

static uint64_t sweep(struct event_attr attr, enum operation operation, bool late)
{
	struct error wrong;

	for (uint64_t boundary = 0;; boundary++) {
		for (unsigned try = 0; try == 0 || (wrong.text[0] && try < TRIES); try++)
			if (try_point(attr, operation, late, boundary, &wrong) <= boundary)
				return boundary;
		REQUIRE(!wrong.text[0], "with %s NMI in %s, at %s: %s",
		        late ? "a record's" : "a foreign", operation_names[operation],
		        symbol_describe(step_address()).text, wrong.text);
	}
}

CHECK(pebs_race, .name = "pebs.race", .needs = has_pebs,
      .about = "A record's own NMI, or a foreign one, at any instruction of start, stop and drain")
{
	struct event_attr attr = pebs_loop_attr(choose_period());
	uint64_t points = 0;

	attr.batch = 1;
	attr.ring_slots = 4;
	for (enum operation operation = 0; operation < OPERATIONS; operation++)
		points += sweep(attr, operation, operation != START);
	test_observe("%" PRIu64 " instruction boundaries were tried", points);
}
